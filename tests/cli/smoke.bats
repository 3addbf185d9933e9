# The main job from end to end: record a program, then name its functions.

load helpers

assert_both_loops_reported() {
	assert_success
	assert_output_matches '% +two-loops +two-loops +\[\.\] heavy_loop'
	assert_output_matches '% +two-loops +two-loops +\[\.\] light_loop'
}

@test "a recording names the workload's functions" {
	perf record -o perf.data "$(program two-loops.c)"
	run perf report --stdio -i perf.data
	assert_both_loops_reported
}

@test "an unprivileged user can record and report" {
	require_unprivileged_profiling
	as_user perf record -o perf.data "$(program two-loops.c)"
	run as_user perf report --stdio -i perf.data
	assert_both_loops_reported
}

@test "upstream 6.1, 6.12 and 7.2 read a recording" {
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	perf record -o perf.data "$(program two-loops.c)"
	for version in 6.1 6.12 7.2; do
		run peer "$version" report --stdio -i perf.data
		assert_both_loops_reported
	done
}

@test "Ctrl-C ends a recording that opens" {
	background "$(program two-loops.c)" 60000
	wait_until grep -q two-loops "/proc/$PID/comm"
	background perf record -o perf.data -p "$PID"
	wait_until test -s perf.data
	sleep 1
	kill -INT "$PID"
	wait "$PID" || true
	run perf report --stdio -i perf.data
	assert_both_loops_reported
}

@test "a tracepoint fires once for each event" {
	require_tracepoint sched:sched_process_exec
	with_tracefs perf record -o perf.data -e sched:sched_process_exec sh -c '/bin/true; /bin/true; exit'
	with_tracefs perf script -i perf.data >script.txt
	assert_equal "$(grep -c 'filename=/bin/true' script.txt)" 2
}
