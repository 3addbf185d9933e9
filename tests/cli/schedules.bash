# Recordings of the scheduler, for the tests of sched and timechart.

# craft [old] [uncounted] [stacks=TEXT]: perf.data from the story on stdin.
# shellcheck disable=SC2120 # other files pass it
craft() {
	require_command python3
	python3 "$PROGRAMS/craft-schedule.py" "$@" >perf.data
}

# Delays: alice 1 and 4 (preempted), bob 2 and 0.5. Runs: alice 5 and 3, bob 4 and 1. CPU 1 is idle for 12.5.
craft_story() {
	craft <<-EOF
		0    1 boss/9   switch S idle
		0    0 boss/8   waking alice/10
		0.1  0 boss/8   wakeup alice/10
		1    0 boss/8   switch S alice/10
		4    0 alice/10 waking bob/20
		5    0 alice/10 waking bob/20
		6    0 alice/10 runtime 4.9
		6    0 alice/10 switch R+ bob/20
		10   0 bob/20   runtime 3.9
		10   0 bob/20   switch D alice/10
		12   0 alice/10 irq-waking bob/20
		12.2 0 alice/10 migrate bob/20 0 1
		12.5 1 idle     switch R bob/20
		13   0 alice/10 runtime 2.9
		13   0 alice/10 switch Z idle
		13.5 1 bob/20   switch S idle
	EOF
}

# record_turns [RECORD-OPTION...] -- STEP...: only our own workload, so the switches from other tasks are missing.
record_turns() {
	local options=()
	require_tracepoint sched:sched_switch
	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	with_tracefs perf sched record --no-all-cpus -q "${options[@]}" "$(program turns.c)" "${@:2}"
}

# Squeezes spaces, and drops those at the ends of lines.
squeeze() {
	sed -E 's/ +/ /g; s/^ //; s/ $//'
}
