# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output
# program: known-contention known-contention.c

require_lock_tracepoints() {
	grep -q ' __tracepoint_contention_begin$' /proc/kallsyms || skip "this kernel has no lock:contention_begin"
}

mount_terminals() {
	mkdir -p /dev/pts
	[ -e /dev/pts/ptmx ] || mount -t devpts devpts /dev/pts
}

test_the_whole_system_is_recorded() {
	require_lock_tracepoints
	mount_terminals
	perf lock record -a known-contention 3 5
	run perf lock contention
	assert_success
	assert_output_matches '^ +3 .* mutex   n_tty_read\+0x'
}

test_the_whole_system_is_watched() {
	require_lock_tracepoints
	mount_terminals
	run perf lock contention -abt -Y mutex -S n_tty_read known-contention 3 5
	assert_success
	assert_equal "$(echo "$output" | grep -c ' waiter$')" 3
}

# Taking a network device down sleeps with rtnl_mutex held, so two such loops soon meet.
test_a_static_lock_is_named_and_found_by_name() {
	require_lock_tracepoints
	for _ in $(seq 20); do
		perf lock record sh -c \
			'flap() { for _ in 1 2 3 4 5 6; do ip link set lo up; ip link set lo down; done; }; flap & flap; wait'
		run perf lock contention -q -l -L rtnl_mutex
		[ -z "$output" ] || break
	done
	assert_output_matches "$(awk '$3 == "rtnl_mutex" { print $1 }' /proc/kallsyms)   rtnl_mutex \(mutex\)\$"
	assert_equal "$(echo "$output" | wc -l)" 1
}

test_waits_and_calls_by_cgroup() {
	require_lock_tracepoints
	mount_terminals
	mount_tracefs
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/inner
	# shellcheck disable=SC2016 # the inner shell expands it
	script='known-contention 2 5; echo $$ >/sys/fs/cgroup/inner/cgroup.procs; known-contention 3 5'
	run perf lock contention -bq --lock-cgroup -Y mutex -S n_tty_read sh -c "$script"
	assert_equal "$(echo "$output" | awk '{ print $1, $NF }' | sort | xargs)" '2 / 3 /inner'
	run perf lock contention -q -G inner -Y mutex -S n_tty_read sh -c "$script"
	assert_output_matches '^ +3 .* mutex   n_tty_read\+0x'
	run perf trace -s --summary-mode cgroup -e exit_group,execve -x , sh -c "$script"
	rmdir /sys/fs/cgroup/inner
	assert_output_matches '^/inner,0,execve,1,'
}
