# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output
# program: turns turns.c

test_sched_records_every_cpu() {
	mount_tracefs

	# A task that is reaped before its last switch has lost its id by then. Upstream takes that for another task, so
	# only a recording without such a switch can be compared with it.
	for _ in 1 2 3 4; do
		perf sched record -g -o sched.data turns nap=5 rally=20 hop=6 spin=50
		perf script -G -F tid -i sched.data | grep -q -- -1 || { hand_back sched.data && break; }
	done
	run perf sched timehist -i sched.data --state -wM
	assert_success
	assert_equal "$(echo "$output" | grep Warning)" ""
	assert_equal "$(echo "$output" | grep -c ' napper\[.* S  *do_nanosleep <- ')" 5
	assert_equal "$(echo "$output" | grep -c 'migrated: hopper')" 6
	assert_output_matches '\[0000\]  <idle> '
	assert_output_matches ' ping[^ ]* +awakened: pong| pong[^ ]* +awakened: ping'

	run perf sched timehist -i sched.data -s
	assert_equal "$(echo "$output" | awk '/ hopper\[/ { print $NF }')" 6
	assert_between "$(echo "$output" | awk '/ spinner\[/ { print $4 }')" 49 5000
}

test_timechart_records_tasks_and_idle_states() {
	mount_tracefs
	perf timechart record -g turns nap=20
	perf timechart -t -w 20000
	assert_between "$(grep -c '^do_nanosleep &lt;- ' output.svg)" 20 100
	grep -q '<title>idle in C1: ' output.svg
	grep -q '<title>an interrupt wakes napper ' output.svg

	perf timechart record -P -o power.data -- -m 64 sleep 0.1
	assert_equal "$(perf evlist -i power.data | grep -v dummy | xargs)" "power:cpu_idle power:cpu_frequency"
	perf timechart -i power.data
	grep -q '<title>idle in C1: ' output.svg
}

test_timechart_records_io() {
	mount_tracefs
	perf timechart record -I dd if=/dev/zero of=file bs=1000 count=1 conv=fsync
	perf timechart -p dd -w 100000 --io-min-time 0
	grep -q '<title>write(fd 1) = 1000: ' output.svg
	grep -q '<title>fsync(fd 1) = 0: ' output.svg
}

test_sched_stats_counts_while_a_command_runs() {
	perf sched stats record -o stats.data taskset 2 turns nap=20
	hand_back stats.data
	assert_equal "$(cat /proc/sys/kernel/sched_schedstats)" 0
	run perf sched stats report -i stats.data -C 1
	assert_between "$(echo "$output" | awk '/^sched_goidle/ { print $3; exit }')" 1 2000
	assert_between "$(echo "$output" | awk '/^pcount/ { print $3; exit }')" 20 2000
	assert_output_matches '^CPU: 1 \| DOMAIN: .* DOMAIN_CPUS: 0-1$'
	run as_user perf sched stats true
	assert_failure
	assert_output_contains 'kernel.sched_schedstats to 1'
}
