# Runs on the host, after the guests.
# shellcheck disable=SC2154 # bats sets stderr

load ../cli/helpers

@test "upstream names the kernel functions of a system-wide recording" {
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	require_guest_file x86_64 tasklist.data
	for version in 6.1 6.12 7.2; do
		run --separate-stderr peer $version script -i "$GUEST_OUT/tasklist.data" -F comm,ip,sym \
			--kallsyms "$GUEST_OUT/tasklist.kallsyms" --comms known-counts
		assert_equal "$stderr" ""
		# Some kernels inline the unlocking, so that copy_process comes right after the comm.
	before=' _raw_write_unlock_irq$'
	grep -q "$before" "$GUEST_OUT/tasklist.kallsyms" || before='^known-counts'
	assert_equal "$(grep -A 1 "$before" <<<"$output" | grep -c ' copy_process$')" 5
	done
}

@test "upstream reads a recording of cgroups" {
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	require_guest_file x86_64 cgroups.data
	require_guest_file x86_64 tasklist.kallsyms
	for version in 6.1 6.12 7.2; do
		run --separate-stderr peer $version script -i "$GUEST_OUT/cgroups.data" -F event \
			--kallsyms "$GUEST_OUT/tasklist.kallsyms"
		assert_equal "$stderr" ""
		assert_equal "$(sort <<<"$output" | uniq -c | xargs)" "20 a: 3 b: 123 c:"
	done
}

@test "upstream names the cgroups of --all-cgroups" {
	require_peer 7.2
	require_guest_file x86_64 all-cgroups.data
	assert_equal "$(peer 7.2 script -f -i "$GUEST_OUT/all-cgroups.data" -F cgroup | sort | uniq -c | xargs)" \
		"100 / 3 /new 20 /old/inner"
}

@test "inject -s merges the sleeps as upstream does" {
	require_peer 6.12
	require_guest_file x86_64 sleeps.data
	perf inject -f -s -i "$GUEST_OUT/sleeps.data" -o ours.data
	peer 6.12 inject -f -s -i "$GUEST_OUT/sleeps.data" -o theirs.data
	for name in ours theirs; do
		perf script -i $name.data --ns -F tid,time,period,event,trace,ip >$name.txt
	done
	assert_same_file ours.txt theirs.txt
}
