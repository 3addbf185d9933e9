# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets status and output
# library: libbpf.so.1

# assert_answer yes|no SUBJECT COMMAND...: `perf check system` said so, and the command bears it out.
assert_answer() {
	local expected="$1" subject="$2" actual=no
	shift 2
	grep -Eq "^  $expected +$subject" /tmp/answers || fail "expected $expected for $subject" "$(cat /tmp/answers)"
	! "$@" || actual=yes
	assert_equal "$subject $actual" "$subject $expected"
}

# assert_level PARANOID OWN KERNEL ALL-CPUS TRACEPOINTS
assert_level() {
	set_sysctl perf_event_paranoid "$1"
	run as_user perf check system
	echo "$output" >/tmp/answers
	assert_equal "$status" "$([ "$2" = yes ] && echo 0 || echo 1)"
	assert_answer "$2" 'your own' as_user perf record -B -e cpu-clock:u true
	assert_answer "$3" 'their time' as_user perf record -B -e cpu-clock:k true
	assert_answer "$3" 'names of kernel' as_user grep -qm 1 '^ffff' /proc/kallsyms
	assert_answer "$4" 'all CPUs' as_user perf record -B -a -e cpu-clock true
	assert_answer "$5" 'tracepoints' as_user perf record -B -e sched:sched_switch true
	assert_answer no 'other users' as_user perf record -B -e cpu-clock:u -p $$ true
}

test_each_paranoid_level_allows_what_check_says() {
	mount_tracefs
	mount -o remount,gid=1000,mode=750 /sys/kernel/tracing
	assert_level 3 no no no no
	assert_output_contains 'sudo sysctl kernel.perf_event_paranoid=2'
	assert_level 2 yes no no no
	assert_output_contains 'sudo sysctl kernel.perf_event_paranoid=1'
	assert_level 1 yes yes no no
	assert_output_contains 'sudo sysctl kernel.perf_event_paranoid=0'
	assert_level 0 yes yes yes no
	assert_output_contains 'sudo sysctl kernel.perf_event_paranoid=-1'
	assert_level -1 yes yes yes yes
	assert_output_matches '^  no +probes in the kernel'
	assert_output_matches '^  no +BPF'
	mount -o remount,gid=0,mode=700 /sys/kernel/tracing
}

test_root_may_do_everything_at_the_strictest_level() {
	set_sysctl perf_event_paranoid 3
	run perf check system
	assert_success
	for subject in 'their time' 'all CPUs' 'other users' tracepoints 'probes in programs' 'probes in the kernel' BPF \
		'names of kernel' 'kernel code'; do
		assert_output_matches "^  yes +$subject"
	done
	assert_output_matches '^  no +hardware counters'

	set_sysctl kptr_restrict 2
	run perf check system
	assert_output_matches '^  no +names of kernel'
	assert_output_contains 'sudo sysctl kernel.kptr_restrict=1'
}
