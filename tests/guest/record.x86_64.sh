# shellcheck shell=dash
# shellcheck disable=SC2016 # inner shells expand their scripts
# program: known-counts known-counts.c
# program: fixed-counts known-counts.c -no-pie
# program: deny-perf deny-perf.c
# program: frameless-loops two-loops.c -O2 -fomit-frame-pointer
# module: brd

# tally FIELDS [OPTION...]: how often each line of script's text occurs, on one line.
tally() {
	perf script -G -F "$@" | sort | uniq -c | xargs
}

# A function's first instruction is at the same address in each fixed-counts, so one breakpoint sees them all.
store_event() {
	perf record -q -N -o address.data -e mem:store fixed-counts write=1
	echo "mem:0x$(perf script -i address.data -F ip | xargs):x"
}

# Each fork and each exit takes the lock for writing.
assert_tasklist_lock_is_watched() {
	perf record -e "mem:$1:rw" -a -f -c 1 known-counts child=0 child=0 child=0 child=0 child=0
	run perf report --stdio -n --sort dso,sym
	assert_success
	assert_output_matches '\[kernel.kallsyms\] +\[k\] _raw_write_lock_irq$'
	assert_output_matches '\[kernel.kallsyms\] +\[k\] _raw_read_lock$'
	refute_output_matches '\[k\] 0x'
	perf record -e "mem:$1:w" -a -g known-counts child=0 child=0 child=0 child=0 child=0
	# Some kernels inline the unlocking, which makes copy_process the sampled function and not its caller.
	if grep -q ' _raw_write_unlock_irq$' /proc/kallsyms; then
		assert_equal "$(perf script -F comm,ip,sym --comms known-counts | grep -A 1 ' _raw_write_unlock_irq$' |
			grep -c ' copy_process$')" 5
	else
		assert_equal "$(perf script -G -F comm,ip,sym --comms known-counts | grep -c ' copy_process$')" 5
	fi
}

test_a_kernel_variable_is_watched_by_address() {
	assert_tasklist_lock_is_watched "0x$(awk '$3 == "tasklist_lock" { print $1; exit }' /proc/kallsyms)"
}

test_a_kernel_variable_is_watched_by_name() {
	assert_tasklist_lock_is_watched tasklist_lock
	cp perf.data tasklist.data
	cat /proc/kallsyms >tasklist.kallsyms
	hand_back tasklist.data tasklist.kallsyms
}

test_a_command_can_be_watched_at_a_kernel_function() {
	run perf record -e mem:copy_process known-counts child=0 child=0
	assert_output_contains "so the kernel's is watched"
	assert_equal "$(tally comm)" "2 known-counts"
}

test_all_cpus_and_chosen_cpus() {
	event=$(store_event)
	fixed-counts say=ready wait=go cpu=0 write=10 cpu=1 write=7 say=finished &
	known-counts wait=ready
	perf record -a -e "$event" known-counts say=go wait=finished
	assert_equal "$(tally comm,cpu)" "10 fixed-counts [000] 7 fixed-counts [001]"
	perf record -C 1 -e "$event" taskset -c 0 fixed-counts write=10 cpu=1 write=7
	assert_equal "$(perf script -F cpu,ip,sym | awk '{ print $1, $3 }' | uniq -c | xargs)" "7 [001] store"
}

test_cgroups() {
	event=$(store_event)
	mkdir -p /sys/fs/cgroup/first /sys/fs/cgroup/second
	if [ -z "$(cat /sys/fs/cgroup/cgroup.subtree_control)" ]; then
		run perf record -a -G first true
		assert_failure
		assert_output_contains "echo +pids >/sys/fs/cgroup/cgroup.subtree_control"
		echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	fi
	work='fixed-counts write=100
		echo $$ >/sys/fs/cgroup/first/cgroup.procs; fixed-counts write=20
		echo $$ >/sys/fs/cgroup/second/cgroup.procs; fixed-counts write=3'
	perf record -a -e "$event" -G first sh -c "$work"
	assert_equal "$(tally comm)" "20 fixed-counts"
	perf record -e "$event/name=a/,$event/name=b/,$event/name=c/" -G first,second, sh -c "$work"
	assert_equal "$(tally event)" "20 a: 3 b: 123 c:"
	cp perf.data cgroups.data
	hand_back cgroups.data
}

test_all_cgroups_names_old_and_new_cgroups() {
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/old/inner
	perf record -a --all-cgroups -e "$(store_event)" sh -c 'fixed-counts write=100
		echo $$ >/sys/fs/cgroup/old/inner/cgroup.procs; fixed-counts write=20
		mkdir /sys/fs/cgroup/new; echo $$ >/sys/fs/cgroup/new/cgroup.procs; fixed-counts write=3'
	assert_equal "$(tally cgroup)" "100 / 3 /new 20 /old/inner"
	cp perf.data all-cgroups.data
	hand_back all-cgroups.data
}

test_exclude_perf_leaves_out_the_recorder() {
	mount_tracefs
	perf record -a -e syscalls:sys_enter_ppoll,syscalls:sys_enter_pwrite64,syscalls:sys_enter_close --exclude-perf \
		known-counts sleep=150
	run tally comm
	assert_output_contains known-counts
	refute_output_matches ' perf(-writer)?( |$)'
}

test_inject_shows_where_a_task_slept() {
	mount_tracefs
	set_sysctl sched_schedstats 1
	perf record -a -g --call-graph fp -o sleeps.data \
		-e sched:sched_stat_sleep,sched:sched_switch,sched:sched_process_exit sleep 0.3
	perf inject -s -i sleeps.data -o perf.data
	assert_between "$(perf script -G -F period --comms sleep | sort -n | tail -n 1 | xargs)" 200000000 30000000000
	hand_back sleeps.data
}

test_module_symbols_outlive_the_module() {
	load_module brd rd_nr=1
	perf record -e mem:brd_submit_bio dd if=/dev/zero of=/dev/ram0 bs=4k count=25 oflag=direct
	run perf report --stdio -n --sort dso,sym
	assert_output_matches '100.00% +25 +\[brd\] +\[k\] brd_submit_bio'
	rmmod brd
	run perf report --stdio -n --sort dso,sym
	assert_output_matches '100.00% +25 +\[brd\] +\[k\] brd_submit_bio'
}

test_paranoid_3_and_4_allow_nothing() {
	for level in 3 4; do
		set_sysctl perf_event_paranoid $level
		run as_user deny-perf 0 perf record known-counts say=ran
		assert_failure
		assert_output_contains "perf_event_paranoid is $level, and any profiling needs 2 or less"
		assert_equal "$(ls)" ""
	done
	perf record -e mem:store known-counts write=3
	assert_equal "$(tally comm)" "3 known-counts"
}

test_paranoid_2_allows_user_mode() {
	as_user perf record -g -e mem:store,context-switches -c 1 known-counts write=3 sleep=5
	assert_equal "$(tally event -f)" "3 mem:store:u:"
	run as_user perf record -e context-switches:k true
	assert_failure
	assert_output_contains "perf_event_paranoid is 2, and profiling the kernel needs 1 or less"
}

test_paranoid_1_allows_the_kernel() {
	set_sysctl perf_event_paranoid 1
	as_user perf record -g -e context-switches -c 1 known-counts sleep=5
	assert_between "$(as_user perf script -F ip,sym | grep -c ' do_nanosleep$')" 1 10
	run as_user perf record -a true
	assert_failure
	assert_output_contains "perf_event_paranoid is 1, and watching whole CPUs needs 0 or less"
	run as_user perf record -e mem:tasklist_lock true
	assert_failure
	assert_output_contains "needs CAP_SYS_ADMIN"
}

# As perf's own message advises.
share_tracefs() {
	mount_tracefs
	mount -o remount,gid=1000,mode=750 /sys/kernel/tracing
}

test_paranoid_0_allows_whole_cpus() {
	event=$(store_event)
	set_sysctl perf_event_paranoid 0
	as_user perf record -a -e "$event" fixed-counts write=4
	assert_equal "$(tally comm -f)" "4 fixed-counts"
	share_tracefs
	run as_user perf record -a -e sched:sched_process_fork true
	assert_failure
	assert_output_contains "perf_event_paranoid is 0, and recording tracepoint data needs -1 or less"
}

test_paranoid_minus_1_allows_tracepoints() {
	set_sysctl perf_event_paranoid -1
	share_tracefs
	as_user perf record -a -e sched:sched_process_fork --filter 'parent_comm == "known-counts"' \
		known-counts child=0 child=0
	assert_equal "$(tally event -f)" "2 sched:sched_process_fork:"
}

# kernel_names [as_user]: records a few sleeps, and sets $named to the number of frames in do_nanosleep.
kernel_names() {
	rm -rf perf.data* "$HOME/.debug"
	run "$@" perf record -g -e context-switches -c 1 known-counts sleep=5
	assert_success
	named=$("$@" perf script -F ip,sym | grep -c ' do_nanosleep$') || true
}

test_kptr_restrict_hides_the_kernel_with_a_warning() {
	set_sysctl perf_event_paranoid 1
	set_sysctl kptr_restrict 1
	kernel_names
	refute_output_contains kptr_restrict
	assert_between "$named" 1 10
	kernel_names as_user
	assert_output_contains kptr_restrict
	assert_equal "$named" 0

	set_sysctl kptr_restrict 2
	kernel_names
	assert_output_contains "sysctl kernel.kptr_restrict=1"
	assert_equal "$named" 0
	run perf record -a -e mem:tasklist_lock true
	assert_failure
	assert_output_contains "sysctl kernel.kptr_restrict=1"
}

test_g_on_all_cpus_gives_whole_stacks_without_frame_pointers() {
	perf record -q -a -g -e cpu-clock -F 200 frameless-loops 300
	perf script -F ip,sym --no-inline >stacks
	assert_between "$(grep -c ' heavy_loop$' stacks)" 10 10000
	assert_equal "$(grep -A 1 ' heavy_loop$' stacks | grep -c ' main$')" "$(grep -c ' heavy_loop$' stacks)"
}
