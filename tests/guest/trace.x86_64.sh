# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output
# Tracing the whole system.
# program: syscalls syscalls.c -w -O0
# program: on-terminal on-terminal.c
# library: libbpf.so.1

test_all_CPUs_show_others_but_neither_perf_nor_its_readers() {
	mount_tracefs
	syscalls idle &
	{
		until pidof cat && pidof tee; do sleep 0.1; done >/dev/null
		perf trace -a -o - sh -c 'until grep -qs "syscalls/.* lseek" trace && grep -qs "syscalls/.*finish" trace; do sleep 0.2; done' 2>notices
	} | cat | tee trace >/dev/null
	run cat trace
	assert_output_matches 'syscalls/[0-9]+ faccessat2?\(dfd: CWD, filename: "finish"'
	assert_output_matches 'syscalls/[0-9]+ lseek\(fd: 0</dev/null>'
	refute_output_matches ': (perf|cat|tee)/[0-9]+ '
	assert_equal "$(grep -c '^Not tracing \(cat\|tee\) ' notices)" 2
}

test_a_terminal_that_shows_the_trace_is_left_out() {
	mount_tracefs
	mkdir -p /dev/pts
	mount -t devpts devpts /dev/pts
	on-terminal perf trace -a --payloads none -e read,write sh -c 'echo one; sleep 0.3; echo two' >screen
	run cat screen
	assert_output_contains 'Not tracing on-terminal'
	assert_output_matches 'sh/[0-9]+ write\(fd: 1</dev/pts/0>'
	refute_output_contains on-terminal/
}

test_one_CPU_and_one_user() {
	mount_tracefs
	run perf trace -C 1 -e mkdirat,nanosleep --payloads none sh -c 'taskset 1 syscalls files; taskset 2 syscalls structures'
	assert_output_matches 'syscalls/[0-9]+ nanosleep'
	refute_output_contains mkdirat
	as_user syscalls idle &
	until pidof syscalls; do sleep 0.1; done
	syscalls idle &
	run perf trace -u tester -e lseek --max-events 6
	assert_success
	assert_equal "$(printf '%s\n' "$output" | grep -c 'syscalls/[0-9]* ')" 6
	refute_output_contains "syscalls/$! "
}

test_a_recording_of_all_CPUs_leaves_the_recorder_out() {
	mount_tracefs
	perf trace record -a syscalls files
	run perf trace -i perf.data
	assert_output_matches 'syscalls/[0-9]+ mkdirat'
	refute_output_matches ': perf(-scribe)?/[0-9]+ (ppoll|pwrite|writev|futex)'
}

test_missing_sources_are_explained() {
	mount_tracefs
	run perf trace --payloads kernel true
	assert_failure
	assert_output_contains 'Use --payloads bpf'
	mkdir broken
	touch broken/libbpf.so.1
	run env LD_LIBRARY_PATH=broken perf trace -e openat syscalls files
	assert_output_contains 'filename: 0x'
	assert_equal "$(printf '%s\n' "$output" | grep -c 'paths and other pointers are shown as addresses')" 1
}

test_a_cgroup_and_processes_left_out() {
	mount_tracefs
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/traced
	# shellcheck disable=SC2016 # the inner shell expands it
	run perf trace -G traced -e mkdirat,nanosleep --payloads none sh -c \
		'syscalls files; echo $$ >/sys/fs/cgroup/traced/cgroup.procs; syscalls structures'
	rmdir /sys/fs/cgroup/traced
	assert_output_matches 'syscalls/[0-9]+ nanosleep'
	refute_output_contains mkdirat

	syscalls idle &
	shown=$!
	syscalls idle &
	# shellcheck disable=SC2016 # the inner shell expands it
	run perf trace -a -e lseek --payloads none --filter-pids $! -o trace sh -c \
		'until [ "$(grep -c "syscalls/$0 " trace)" -ge 10 ]; do sleep 0.2; done' "$shown"
	touch finish
	assert_success
	run cat trace
	assert_output_contains "syscalls/$shown lseek"
	refute_output_contains "syscalls/$! "
}
