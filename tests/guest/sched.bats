# Runs on the host, after the guests: upstream and we read one recording of all CPUs.
#
# Upstream 6.1 ignores sched_waking in latency and takes a preempted task for a sleeping one. 7.2 forgets a task's
# past when it exits, and gives idle CPUs a delay. So each view is held against the one that has it right.

load ../cli/helpers

# both VERSION FILTER ARGUMENT...
both() {
	require_peer "$1"
	require_guest_file x86_64 sched.data
	peer "$1" sched -f -i "$GUEST_OUT/sched.data" "${@:3}" 2>/dev/null | $2 >expected
	perf sched -f -i "$GUEST_OUT/sched.data" "${@:3}" | $2 >actual
	assert_same_file actual expected
}

# Other tasks may be first seen at a switch, which upstream counts as a delay of zero.
workload_rows() {
	grep -E -- '---|Task|^  (napper|ping|pong|hopper|spinner):'
}

workload_without_delays() {
	grep -E '^ +time |tid/pid|---|napper|p[io]ng|hopper|spinner' | cut -c 1-66,78-
}

# Upstream orders tasks by the lowest byte of their ids.
tasks_and_totals() {
	grep -E 'summary|comm|count|---|Terminated|napper|p[io]ng|hopper|spinner|CPU|Total (number|sched)' |
		awk '$1 ~ /\[[0-9]+\]$/ { print | "sort"; next } { close("sort"); print; fflush() }'
}

# 7.2's map has no room for a CPU until that has switched.
after_second_cpu() {
	awk 'began; /^......\*/ { began = 1 }'
}

@test "latency is upstream's" {
	both 7.2 workload_rows latency
	both 7.2 workload_rows latency -p -s runtime
}

@test "timehist is upstream's" {
	both 6.1 workload_without_delays timehist --no-call-graph

	require_peer 7.2
	options=(timehist -f -i "$GUEST_OUT/sched.data" --no-call-graph -wnV --state --show-prio)
	peer 7.2 sched "${options[@]}" 2>/dev/null | grep -E '^ +time |tid/pid|---|^.{29}(napper|p[io]ng|hopper)\[' |
		awk '{ sub(/ +$/, "") } !(seen[$4]++ && $6 == "0.000" && $7 == "0.000")' >expected
	assert_between "$(wc -l <expected)" 50 100000
	perf sched "${options[@]}" | sed 's/ *$//' >actual
	assert_equal "$(grep -vFxf actual expected)" ""
}

@test "the summary is upstream's" {
	both 6.1 tasks_and_totals timehist -sM
}

@test "map is upstream's" {
	both 6.1 cat map
	both 7.2 after_second_cpu map
	both 7.2 cat map --compact
}

# Ratios may round the other way at a half. tests/cli/sched-stats.bats compares those.
counts() {
	sed -n '/^CPU: 0$/,$ { /_avg_/d; s/  [($].*//; p }'
}

@test "stats is upstream's" {
	require_peer 7.2
	require_guest_file x86_64 stats.data
	cp "$GUEST_OUT/stats.data" perf.data
	peer 7.2 sched stats report | counts >expected
	perf sched stats report | counts >actual
	assert_same_file actual expected
}
