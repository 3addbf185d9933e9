# Runs on the host, after the guests: upstream and we read one recording of all CPUs.

load ../cli/helpers

@test "kwork has upstream's run times" {
	require_peer 7.2
	require_guest_file x86_64 kwork.data
	peer 7.2 kwork -k irq,softirq report -f -i "$GUEST_OUT/kwork.data" 2>/dev/null | grep '|' | sort >expected
	perf kwork -k irq,softirq report -f -i "$GUEST_OUT/kwork.data" | grep '|' | sort >actual
	assert_same_file actual expected
	assert_file_matches actual NET_RX
}
