# shellcheck shell=dash
# program: two-loops two-loops.c
# program: known-counts known-counts.c

test_the_default_event_is_cycles() {
	perf record two-loops 30
	run perf evlist -F
	assert_output_matches '^cycles.*sample_freq=4000'
	run perf report --stdio --sort sym
	assert_output_matches '\[\.\] heavy_loop'
}

test_an_ordinary_user_gets_cycles_too() {
	as_user perf record -g two-loops 30
	run as_user perf report --stdio --sort sym -g none
	assert_output_contains "of event 'cycles:u'"
	assert_output_matches '\[\.\] heavy_loop'
	# A counter's interrupt may arrive after the thread has entered the kernel, so the samples cannot show this.
	run as_user perf evlist -v
	assert_output_contains 'exclude_kernel: 1'
}

test_a_leader_reads_its_group() {
	perf record -i -e '{cycles,instructions}:S' -c 1000000 two-loops 30
	# The emulator takes one cycle for each instruction.
	assert_between "$(perf script -F period,event | awk '/instructions/ { n++; sum += $1 } END { print int(sum / n) }')" \
		950000 1050000
}

test_a_group_too_large_is_refused_unless_it_is_weak() {
	group='{cycles,instructions,instructions,instructions,instructions,instructions,instructions,instructions,instructions}'
	run perf record -e "$group" true
	assert_failure
	assert_output_contains "does not fit in the group of cycles"
	run perf record -c 1000000 -e "$group:W" true
	assert_success
	assert_output_contains "sampled separately"
}

test_a_cpu_without_branch_records_is_explained() {
	run perf record -b true
	assert_failure
	assert_output_contains "on a CPU that records branches"
}

test_reads_alone_can_be_watched() {
	perf record -e mem:counter:r known-counts write=5 read=3
	assert_equal "$(perf script -F tid | wc -l)" 3
}
