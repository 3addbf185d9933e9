# When record cannot start, it names the cause, runs nothing and leaves the previous recordings alone.
# shellcheck disable=SC2016 # inner shells expand their scripts

load helpers

setup() {
	common_setup
	COUNTS=$(program known-counts.c)
	echo newer >perf.data
	echo older >perf.data.old
}

assert_nothing_changed() {
	assert_equal "$(echo *) $(cat perf.data perf.data.old | xargs)" "perf.data perf.data.old newer older"
}

# refused CAUSE COMMAND...: the command gets a workload that would leave a file.
refused() {
	run "${@:2}" "$COUNTS" say=ran
	assert_failure
	assert_output_contains "$1"
	assert_nothing_changed
}

require_paranoid_2() {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs perf_event_paranoid of 2"
}

@test "a seccomp filter is named, whichever error it gives" {
	local eperm=1 eacces=13 enosys=38
	for error in $eperm $eacces $enosys; do
		refused "a seccomp filter blocks perf_event_open" "$(program deny-perf.c)" "$error" perf record
	done
}

@test "a filter that allows the call is not blamed" {
	require_paranoid_2
	refused "perf_event_paranoid is 2" as_user "$(program deny-perf.c)" 0 perf record -e cpu-clock:k
}

@test "EBUSY is blamed on another profiler" {
	refused "another profiler holds the PMU" "$(program deny-perf.c)" 16 perf record -e cycles
}

@test "the paranoid level that a request needs is named" {
	require_paranoid_2
	refused "profiling the kernel needs 1 or less" as_user perf record -e cpu-clock:k
	refused "profiling the kernel needs 1 or less" as_user perf record --all-kernel
	refused "watching whole CPUs needs 0 or less" as_user perf record -a
	refused "Run perf as root" as_user perf record -e mem:0xffffffff81000000:w
}

@test "another user's process is off limits" {
	require_root
	require_unprivileged_profiling
	background sleep 60
	refused "task $PID belongs to another user" as_user perf record -p "$PID"
	refused "belongs to another user" as_user perf record -p "$PID" -e mem:counter
}

@test "tracefs that the user may not read or mount is explained" {
	require_root
	require_tracefs
	refused "Run perf as root" with_tracefs as_user perf record -e sched:sched_switch
	refused "may not mount it" unshare -m sh -c 'umount -a -l -t tracefs; exec "$@"' - \
		as_user perf record -e sched:sched_switch
}

@test "running out of descriptors is explained" {
	require_no_sanitizer "its runtime needs descriptors"
	refused "ulimit -n" prlimit --nofile=20 perf record -e "$(printf 'cs,%.0s' {1..20})cs"
}

@test "a soft limit on descriptors is raised" {
	prlimit --nofile=20: perf record -e "$(printf 'cs,%.0s' {1..20})cs" true
	assert_equal "$(perf evlist | wc -l)" 21
}

@test "a ring above the lock limit is explained" {
	require_paranoid_2
	refused "above the lock limit" as_user prlimit --memlock=65536 perf record -m 512M
}

@test "a missing PMU is explained" {
	! compgen -G '/sys/bus/event_source/devices/@(cpu*|armv*)' >/dev/null || skip "needs a machine without a PMU"
	for event in instructions LLC-loads r1a8 '{cycles,instructions}'; do
		refused "no PMU" perf record -e "$event"
	done
	refused "no PMU" perf record -b
	refused "no PMU" perf record -e cycles -b
}

@test "branch records need a hardware event" {
	refused "need a hardware event" perf record -b -e cpu-clock
	refused "-b and -j cannot" perf record -b --call-graph lbr
}

@test "breakpoints that the CPU cannot set are explained" {
	require_arch x86_64
	refused "cannot watch reads alone" perf record -e mem:counter:r
	refused "either execution or data" perf record -e mem:counter:wx
	refused "1, 2, 4 or 8 bytes" perf record -e mem:counter/3
	refused "multiple of the length" perf record -e mem:counter+2/4
	refused "Leave out the length" perf record -e mem:store/2
	refused "its symbols need -p" perf record -e mem:fputs_unlocked
	refused "no symbol 'no_such_thing'" perf record -e mem:no_such_thing
	refused "no debug register is free" perf record -e mem:counter,mem:narrow,mem:wide,mem:wide+8,mem:store
}

@test "a bad filter is explained" {
	require_tracepoint sched:sched_switch
	refused "rejects the filter 'colour == 1'" with_tracefs perf record -e sched:sched_switch --filter 'colour == 1'
	refused "tracepoint" perf record -e cpu-clock --filter 'fd == 1'
}

@test "bad targets are explained" {
	refused "no process 99999999" perf record -p 99999999
	refused "no thread 99999999" perf record -t 99999999
	refused "no user 'no-such-user'" perf record -u no-such-user
	refused "no running process" perf record -u 3999999999
	refused "CPU 9999 is not online" perf record -C 9999
	refused "exclude each other" perf record -a -p $$
	refused "cgroup" perf record -G no-such-cgroup
	refused "does not work with -p" perf record -G x -p $$
}

@test "bad options are explained" {
	refused "cpu-clock" perf record -e cpu-clok
	refused "-F and -c exclude each other" perf record -F 10 -c 10
	refused "-F expects" perf record -F 0
	refused "-c expects" perf record -c -1
	refused "-m expects" perf record -m 0
	refused "not a clock" perf record -k sundial
	refused "only for software events" perf record -k realtime -e mem:counter
	refused "not a list of registers" perf record --user-regs=nope
	refused "not a way to record call graphs" perf record --call-graph guess
	refused "need -g or --call-graph" perf record --user-callchains
	refused "does not fit in a ring of 4 KB" perf record -m 1 --call-graph dwarf
	refused "-o needs a file name" perf record -o ''
	refused "needs --control" perf record -D -1
	refused "perf_event_max_stack" perf record --call-graph fp,65000
	refused "Usage" perf record --colour
	assert_status 129
}

@test "an output that cannot be created stops the run" {
	refused "cannot create absent/out" perf record -o absent/out
	refused "is a directory" perf record -o "$HOME"
}

@test "a recording that cannot be moved aside stops the run" {
	echo kept >"$HOME/out"
	mkdir "$HOME/out.old"
	refused "out.old" perf record -o "$HOME/out"
	assert_equal "$(cat "$HOME/out")" kept
}

@test "another user's recording in a shared folder stops the run" {
	require_root
	require_unprivileged_profiling
	mkdir -m 1777 "$HOME/shared"
	echo kept >"$HOME/shared/out"
	refused "cannot replace $HOME/shared/out" as_user perf record -o "$HOME/shared/out"
	assert_equal "$(ls "$HOME/shared")" out
}

@test "a command that cannot run gives the shell's status" {
	for event in cpu-clock mem:counter; do
		run -127 perf record -e $event no-such-command
		assert_output_contains "cannot run no-such-command"
		run -126 perf record -e $event ./perf.data
		assert_nothing_changed
	done
}
