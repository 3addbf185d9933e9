# shellcheck shell=dash
# program: two-loops two-loops.c

test_sampling_cycles_names_the_functions() {
	perf record -e cycles -c 100000 -o smoke.data two-loops 100
	run perf report --stdio -i smoke.data
	assert_success
	assert_output_matches '% +two-loops +two-loops +\[\.\] heavy_loop'
	hand_back smoke.data
}
