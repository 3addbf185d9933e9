# Runs on the host, after the guests.

load ../cli/helpers

@test "upstream prints the same tables of exits" {
	require_peer 6.1
	require_peer 7.2
	require_guest_file x86_64 kvm-exits.data
	for options in "--event vmexit" "--event mmio" "--event ioport"; do
		# shellcheck disable=SC2086 # a word list
		perf kvm -i "$GUEST_OUT/kvm-exits.data" stat report $options | sort >actual
		# shellcheck disable=SC2086
		peer 7.2 kvm -i "$GUEST_OUT/kvm-exits.data" stat report --stdio $options 2>&1 | sort >expected
		assert_same_file actual expected
	done
	rows() {
		"$@" kvm -i "$GUEST_OUT/kvm-exits.data" stat report -k time 2>&1 | grep 'us (' | tr -s ' '
	}
	rows perf >actual
	# Like 6.1, we order by the mean time. 7.2 orders by the total.
	assert_equal "$(sort actual)" "$(rows peer 7.2 | sort)"
	rows peer 6.1 >expected
	assert_same_file actual expected
}

@test "upstream counts the same guest samples, and diff and report agree on them" {
	require_peer 7.2
	require_guest_file x86_64 kvm-samples.data
	guest=(--guest --guestkallsyms "$GUEST_OUT/guest.kallsyms")
	spinning() {
		"$@" kvm "${guest[@]}" -i "$GUEST_OUT/kvm-samples.data" report --stdio -n --sort sym 2>/dev/null |
			awk '$3 == "[g]" && $4 ~ /^in_/ { sum += $2 } END { print sum }'
	}
	assert_between "$(spinning perf)" 1 1000000
	assert_equal "$(spinning perf)" "$(spinning peer 7.2)"

	cp "$GUEST_OUT/kvm-samples.data" perf.data.guest
	share=$(perf kvm "${guest[@]}" report --stdio --sort sym | awk '/in_the_kernel/ { print $1 }')
	run perf kvm "${guest[@]}" diff perf.data.guest perf.data.guest
	assert_output_matches "^ +$share .*in_the_kernel"
	run perf kvm --host --no-guest -i perf.data.guest report --stdio
	assert_output_matches '\[k\]'
	refute_output_matches '\[[gu]\]'
}
