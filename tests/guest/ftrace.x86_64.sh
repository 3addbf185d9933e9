# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output
# module: brd
# program: known-latency known-latency.c -O2 -fomit-frame-pointer
# Each run names its functions with -T, because patching all of them takes the emulator seconds.

TRACING=/sys/kernel/tracing

settings() {
	(cd $TRACING && ls instances && grep . current_tracer tracing_on tracing_cpumask tracing_thresh max_graph_depth \
		set_ftrace_* set_graph_* trace_options options/func_stack_trace options/funcgraph-* options/sleep-time)
}

test_the_function_tracer_runs_in_an_instance_and_follows_children_if_asked() {
	mount_tracefs
	before=$(settings)
	run perf ftrace -T do_nanosleep --func-opts call-graph --inherit \
		sh -c "ls $TRACING/instances; sleep 0.01 & echo \$! >pid; wait"
	assert_success
	assert_output_matches '^# tracer: function$'
	assert_output_matches '^perf-'
	# The kernel learns a task's name only at its next switch, which may come after the line was read.
	assert_equal "$(echo "$output" | grep -c -- "-$(cat pid) .* do_nanosleep <-hrtimer_nanosleep")" 1
	assert_output_contains ' => __x64_sys_clock_nanosleep'
	run perf ftrace trace -T do_nanosleep sh -c '/bin/sleep 0.01; exit 3'
	assert_status 3
	refute_output_contains do_nanosleep
	run perf ftrace -T no_such_function true
	assert_failure
	assert_output_contains "no function that matches 'no_such_function'"
	assert_equal "$(settings)" "$before"
}

test_the_graph_and_the_profile_leave_the_main_tracer_as_it_was() {
	mount_tracefs
	echo vfs_read >$TRACING/set_graph_function
	echo 1 >$TRACING/options/funcgraph-proc
	before=$(settings)
	run perf ftrace -G do_nanosleep -T do_nanosleep,schedule sleep 0.01
	assert_success
	assert_equal "$(echo "$output" | sed -n 's/^ [01]) .* |\( *[a-z_]*\)().*/\1/p')" '  do_nanosleep
    schedule'
	run perf ftrace profile -s name -T do_nanosleep -T hrtimer_nanosleep known-latency threads
	assert_equal "$(echo "$output" | awk '!/^#/ { print $4, $5 }' | xargs)" '80 do_nanosleep 80 hrtimer_nanosleep'
	assert_between "$(echo "$output" | awk '/hrtimer/ { print $1 }')" 300000 1000000000
	assert_equal "$(settings)" "$before"
	echo >$TRACING/set_graph_function
	echo 0 >$TRACING/options/funcgraph-proc
}

test_a_main_tracer_that_is_in_use_is_left_alone_and_a_kill_leaves_nothing() {
	mount_tracefs
	before=$(settings)
	echo precious >$TRACING/trace_marker
	run perf ftrace -G do_nanosleep -T do_nanosleep true
	assert_failure
	grep -q precious $TRACING/trace
	echo >$TRACING/trace
	perf ftrace -a -G do_nanosleep -T do_nanosleep >graph &
	until grep -q 'do_nanosleep()' graph; do sleep 0.05; done
	run perf ftrace -G schedule -T schedule true
	assert_output_contains 'which is in use'
	kill -KILL $!
	while pidof perf-watchdog >/dev/null; do sleep 0.05; done
	assert_equal "$(settings)" "$before"
}

test_without_kprobes_the_graph_tracer_times_a_function() {
	mount -t tmpfs none /sys/bus/event_source/devices
	run perf ftrace latency -T do_nanosleep known-latency
	umount /sys/bus/event_source/devices
	assert_output_matches '^ +count: +10$'
	assert_between "$(echo "$output" | sed -n 's/^ *max time: *//p')" 39000 1000000000
}

test_chosen_cpus_a_running_process_and_a_delay() {
	run perf ftrace latency -C 1 -x known-latency -T serve sh -c 'taskset 1 known-latency; taskset 2 known-latency'
	assert_output_matches '^ +count: +100$'
	run perf ftrace -C 1 -T do_nanosleep sh -c 'taskset 1 /bin/sleep 0.01; taskset 2 /bin/sleep 0.01'
	assert_equal "$(echo "$output" | awk '/ sleep-/ { print $2 }')" '[001]'
	run perf ftrace -D 60000 -T do_nanosleep sleep 0.01
	refute_output_contains do_nanosleep
	known-latency until stop &
	perf ftrace -p $! -T do_nanosleep >calls &
	until grep -q 'known-latency.* do_nanosleep' calls; do sleep 0.05; done
	touch stop
	wait $!
	run cat calls
	refute_output_matches '^ +(sleep|timeout)-'
}

test_the_list_of_functions_is_filtered() {
	mount_tracefs
	assert_equal "$(perf ftrace -F '*_nanosleep & !__*' | xargs)" \
		"$(grep '^[^_].*_nanosleep$' $TRACING/available_filter_functions | xargs)"
}

test_kallsyms_finds_the_symbol_of_a_module() {
	load_module brd rd_nr=1
	run perf kallsyms brd_submit_bio
	assert_output_matches "^brd_submit_bio: \[brd\] \[brd\] 0x$(awk '/ brd_submit_bio/ { print $1 }' /proc/kallsyms)-0x[0-9a-f]{16} \(0x[0-9a-f]{1,4}-"
	run as_user perf kallsyms vfs_read
	assert_failure
	assert_output_contains 'Run as root'
}

test_the_kernel_maps_are_listed_and_its_code_is_cached() {
	load_module brd rd_nr=1
	run perf buildid-list -m
	assert_output_matches "^$(perf buildid-list -k) $(awk '/ _text$/ { print $1 }' /proc/kallsyms) [0-9a-f]{16} \[kernel.kallsyms\]$"
	assert_output_matches "^[0-9a-f]{40} $(awk '/^brd/ { print substr($6, 3) }' /proc/modules) [0-9a-f]{16} \[brd\]$"
	perf buildid-cache --kcore /proc/kcore
	assert_equal "$(perf buildid-cache --list)" "$(perf buildid-list -k) [kernel.kallsyms]"
}
