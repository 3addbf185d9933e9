# shellcheck shell=dash disable=SC2154 # run sets output
# program: known-counts known-counts.c
# library: libjansson.so.4
# peer: 7.2

CLOSES='syscalls:sys_enter_close'

test_cgroups() {
	mount_tracefs
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/few /sys/fs/cgroup/many
	perf stat -x, -o counts -e "$CLOSES,$CLOSES,$CLOSES" --filter 'fd >= 1000' -G few,many, sh -c '
		known-counts close=100
		echo $$ >/sys/fs/cgroup/few/cgroup.procs; known-counts close=3
		echo $$ >/sys/fs/cgroup/many/cgroup.procs; known-counts close=20'
	assert_equal "$(grep "$CLOSES" counts | cut -d, -f 1,4 | xargs)" "3,few 20,many 123,"
	run perf stat -j -e cs -G many true
	assert_output_contains '"event" : "cs", "cgroup" : "many", '
	run perf stat -e cs -G absent true
	assert_failure
	assert_output_contains "cannot open the cgroup /sys/fs/cgroup/absent"
	rmdir /sys/fs/cgroup/few /sys/fs/cgroup/many
}

# for_each_cgroup PERF NAMES: prints COUNT,CGROUP of the marked calls, which are 3 in few, 20 below many and 100 elsewhere.
for_each_cgroup() {
	"$1" stat -x, -o counts -a -e "$CLOSES" --filter 'fd >= 1000' --for-each-cgroup "$2" sh -c '
		known-counts close=100
		echo $$ >/sys/fs/cgroup/few/cgroup.procs; known-counts close=3
		echo $$ >/sys/fs/cgroup/many/inner/cgroup.procs; known-counts close=20'
	grep "$CLOSES" counts | cut -d, -f 1,4 | xargs
}

test_each_cgroup() {
	mount_tracefs
	mkdir -p /sys/fs/cgroup/few /sys/fs/cgroup/many/inner
	assert_equal "$(for_each_cgroup perf many,few,/,few)" "20,many 3,few 123,/"
	assert_equal "$(for_each_cgroup perf '^man.*')" "20,many 20,many/inner"

	echo '[{"MetricName": "twice", "MetricExpr": "2 * syscalls:sys_enter_getppid"}]' >mine.json
	perf config metrics.dir=.
	perf stat record -q -M twice --for-each-cgroup few,many sh -c '
		echo $$ >/sys/fs/cgroup/few/cgroup.procs; sh -c :; sh -c :
		echo $$ >/sys/fs/cgroup/many/inner/cgroup.procs; sh -c :; true'
	assert_equal "$(perf stat report -x, --metric-only 2>&1 | xargs)" "cgroup,twice, few,4.00, many,2.00,"

	run perf stat --for-each-cgroup 'absent.*' true
	assert_failure
	assert_output_contains "no cgroup matches 'absent.*'"
	run perf stat --for-each-cgroup few -e user_time true
	assert_failure
	assert_output_contains "user_time does not tell cgroups apart"
}

test_each_cgroup_as_upstream_does() {
	[ -e /bin/peer-7.2 ] || skip "needs upstream perf 7.2"
	mount_tracefs
	mkdir -p /sys/fs/cgroup/few /sys/fs/cgroup/many/inner
	assert_equal "$(for_each_cgroup peer-7.2 many,few,/,few)" "20,many 3,few 123,/"
	assert_equal "$(for_each_cgroup peer-7.2 '^man.*')" "20,many 20,many/inner"
}

test_every_thread_of_the_system() {
	mount_tracefs
	known-counts say=ready wait=go close=7 say=finished wait=leave &
	until [ -e ready ]; do sleep 0.05; done
	run perf stat -x, -a --per-thread -e "$CLOSES" --filter 'fd >= 1000' \
		sh -c 'touch go; until [ -e finished ]; do sleep 0.05; done'
	touch leave
	wait
	assert_equal "$(printf '%s\n' "$output" | cut -d, -f 1,2)" "known-counts-$!,7"
}

test_a_kernel_variable() {
	perf stat -x, -o counts -a -e mem:jiffies_64:w sleep 0.2
	assert_between "$(awk -F, '/jiffies/ { print $1 }' counts)" 1 100000
}

test_an_ordinary_user_counts_cpus_only_when_allowed() {
	run as_user perf stat -a true
	assert_failure
	assert_output_contains "kernel.perf_event_paranoid=0"
	set_sysctl perf_event_paranoid 0
	run as_user perf stat -a -e cpu-clock true
	assert_output_matches 'msec cpu-clock +#'
}

test_the_processes_of_one_user() {
	mount_tracefs
	as_user known-counts say=ready wait=go close=7 say=finished wait=leave &
	until [ -e ready ]; do sleep 0.05; done
	run perf stat -x, -u tester -e "$CLOSES" --filter 'fd >= 1000' \
		sh -c 'known-counts close=100; touch go; until [ -e finished ]; do sleep 0.05; done'
	touch leave
	wait
	assert_equal "${output%%,*}" 7
}

test_inheritance_means_nothing_on_whole_CPUs() {
	mount_tracefs
	for command in "stat -e cs" record "trace -s"; do
		# shellcheck disable=SC2086 # a word list
		run perf $command -a --no-inherit true
		assert_success
		assert_output_contains "Warning: --no-inherit has no effect when whole CPUs are watched"
	done
	run perf record -a -s true
	assert_output_contains "Warning: -s has no effect when whole CPUs are watched"
}
