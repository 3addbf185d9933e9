# perf top on the whole system.
# program: named named.c -DNAME=default_idle
# program: two-loops two-loops.c

# top_until PATTERN COMMAND...: its updates are then in $output.
top_until() {
	pattern=$1
	shift
	: >/tmp/updates
	# shellcheck disable=SC2094 # the first part waits for what the second writes
	(
		for _ in $(seq 300); do
			grep -Eq -- "$pattern" /tmp/updates && break
			sleep 0.1
		done
		echo q
	) | "$@" >/tmp/updates 2>&1
	run cat /tmp/updates
	assert_output_matches "$pattern"
}

test_the_whole_system_without_the_kernels_idle_functions() {
	named 100000 &
	busy=$!
	trap 'kill $busy' EXIT
	top_until 'named +\[\.\] default_idle' perf top -d 0.3 -F 200 -e cpu-clock -E 500
	assert_output_matches '\(all, [0-9]+ CPUs?\)'
}

test_idle_cpus_are_counted_but_not_listed() {
	top_until 'idle: [0-9]+%' perf top -d 0.3 -F 200 -e cpu-clock -E 500 -s comm,sym
	refute_output_matches 'swapper +\[k\] .*(idle|halt)'
}

test_an_ordinary_user_is_shown_their_own_processes() {
	named 100000 &
	others=$!
	trap 'kill $others' EXIT
	# shellcheck disable=SC2016 # the inner shell expands it
	top_until heavy_loop as_user sh -c 'two-loops 100000 & perf top -d 0.3 -F 200 -e cpu-clock; kill $!'
	assert_output_contains 'Only your processes are shown'
	assert_output_contains '(your processes, '
	refute_output_contains default_idle
	run as_user perf top -a
	assert_failure
	assert_output_contains perf_event_paranoid
}
