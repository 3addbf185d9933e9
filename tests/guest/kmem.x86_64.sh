# shellcheck shell=dash
# program: known-allocations known-allocations.c
# module: brd

test_the_whole_system_is_recorded_and_modules_are_named() {
	load_module brd rd_nr=1
	perf kmem record --slab --page -o kmem.data sh -c \
		'known-allocations 40 0 0 && dd if=/dev/zero of=/dev/ram0 bs=4k count=25 seek=100 oflag=direct'
	run perf kmem stat -i kmem.data --slab --page --caller
	assert_success
	assert_output_matches '^ do_eventfd\+[0-9a-f]+ +\|[^|]+\|[^|]+\| +40 \|'
	assert_output_matches '^ +100 \| +25 \| +0 \|.*\| brd_[a-z_.0-9]+$'
	assert_equal "$(perf evlist -v -i kmem.data | grep -c 'inherit: 1')" 0
	grep -i ' t ' /proc/kallsyms >kmem.kallsyms
	hand_back kmem.data kmem.kallsyms
}
