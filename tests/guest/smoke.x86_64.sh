# shellcheck shell=dash
# program: two-loops two-loops.c
# module: brd

test_an_unprivileged_recording_names_the_functions() {
	assert_equal "$(as_user id -u)" 1000
	as_user perf record -F 500 -o perf.data two-loops
	run as_user perf report --stdio -i perf.data
	assert_success
	assert_output_matches '% +two-loops +two-loops +\[\.\] heavy_loop'
}

test_samples_in_a_module_are_attributed_to_it() {
	load_module brd rd_nr=1 rd_size=32768
	perf record -F 1000 -o perf.data dd if=/dev/zero of=/dev/ram0 bs=4k count=8000 oflag=direct
	run perf report --stdio -i perf.data --sort dso
	assert_success
	assert_output_matches '% +\[brd\]'
}
