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

test_a_breakpoint_in_a_module_is_hit_once_for_each_write() {
	load_module brd rd_nr=1
	address=$(awk '$3 == "brd_submit_bio" { print $1 }' /proc/kallsyms)
	perf record -e "mem:0x$address:x" -c 1 -o perf.data dd if=/dev/zero of=/dev/ram0 bs=4k count=25 oflag=direct
	run perf report --stdio -i perf.data -n --sort dso
	assert_success
	assert_output_matches '100.00% +25 +\[brd\]'
}
