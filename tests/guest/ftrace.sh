# shellcheck shell=dash
# program: known-latency known-latency.c -O2 -fomit-frame-pointer

figure() {
	# shellcheck disable=SC2154 # run sets it
	echo "$output" | sed -n "s/^ *$1: *//p"
}

test_latency_of_a_kernel_function_with_stacks_into_the_program() {
	run perf ftrace latency -g -T do_nanosleep known-latency
	assert_success
	assert_equal "$(figure count)" 10
	assert_between "$(figure 'total time')" 80000 "$(echo "$output" | awk '/^outside/ { print $2 }')"
	assert_equal "$(echo "$output" | awk '/ from here/ { print $6 } /^\t(do_nanosleep|hrtimer_nanosleep|.*_path|main) / { print $1 }' |
		xargs -n 5 | sort | xargs)" \
		'1 do_nanosleep hrtimer_nanosleep rare_path main 9 do_nanosleep hrtimer_nanosleep usual_path main'
	assert_equal "$(cat /sys/kernel/tracing/dynamic_events)" ''
}

test_latency_in_the_threads_of_a_grandchild() {
	run perf ftrace latency -x known-latency -T serve sh -c 'for run in 1 2 3; do known-latency threads; done'
	assert_equal "$(figure count)" 240
}

test_latency_of_a_recursion_and_of_a_last_jump_in_a_program() {
	run perf ftrace latency -g -x known-latency -T '[dn][eai][sp]*' known-latency shapes
	assert_success
	# descend, dispatch and nap
	assert_equal "$(figure count)" 104
	assert_between "$(figure 'min time')" 100 1000000000
	refute_output_matches 'Warning|cut stack'
}
