# shellcheck shell=dash
# The BPF path on a kernel whose tracepoints carry no contents, and each processor's table.
# program: syscalls syscalls.c -w -O0
# library: libbpf.so.1

test_BPF_supplies_what_the_kernel_lacks() {
	mount_tracefs
	run perf trace sh -c 'syscalls files; syscalls structures; syscalls untouched'
	assert_success
	refute_output_contains Warning
	assert_output_contains 'openat(dfd: CWD, filename: "folder", flags: RDONLY|DIRECTORY|NOFOLLOW)'
	assert_output_contains '\377é>, buf: "one\ttwo\0003\n", count: 10)'
	assert_output_matches 'linkat\(olddfd: 3</tmp/work/folder>, oldname: "absent", .*= -1 ENOENT'
	assert_output_contains '{ .family: INET, port: 8080, addr: 127.0.0.1 }'
	assert_output_contains 'nanosleep(rqtp: { .tv_sec: 0, .tv_nsec: 1234 })'
	assert_output_contains 'filename: "/absent/untouched"'
	assert_output_contains 'execve(filename: "/bin/true", argv: ["true", "untouched word", "last"]'
	assert_output_matches 'clone\(clone_flags: SIGCHLD\|CHILD_CLEARTID\|CHILD_SETTID, child_tidptr: 0x'
}

test_stacks_and_recordings() {
	mount_tracefs
	perf trace record --call-graph dwarf,4096 -o "trace-$(uname -m).data" syscalls stacks
	perf trace -i "trace-$(uname -m).data" -e getppid -o trace
	assert_equal "$(grep -c ' descend ' trace)" 22
	hand_back "trace-$(uname -m).data"
}
