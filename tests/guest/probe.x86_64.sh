# shellcheck shell=dash
# library: libbpf.so.1
# module: brd
# program: probed probed.c -O2 -idirafter /usr/include/x86_64-linux-gnu
# program: brd.ko probed-module.c -c -O2

# record_writes: three writes to the RAM disk, as "FIELD=VALUE... " after their count. Removes every probe.
record_writes() {
	perf record -q -o perf.data -e probe:brd_submit_bio dd if=/dev/zero of=/dev/ram0 bs=8k count=3 oflag=direct 2>/dev/null
	perf probe -q --del '*'
	perf script -i perf.data -F trace | sed 's/.*)//' | uniq -c | xargs
}

test_a_function_of_a_module_is_found_with_and_without_its_name() {
	load_module brd rd_nr=1
	[ -e /sys/kernel/btf/brd ] || skip "this kernel has no BTF for modules"
	run perf probe -m brd 'brd_submit_bio bio->bi_iter.bi_size disk=bio->bi_bdev->bd_disk->disk_name:string'
	assert_output_matches 'probe:brd_submit_bio \(on brd_submit_bio in brd with bi_size disk\)'
	assert_equal "$(record_writes)" '3 bi_size=8192 disk=ram0'
	assert_equal "$(perf probe -D brd_submit_bio)" 'p:probe/brd_submit_bio brd:brd_submit_bio+0'
	assert_equal "$(perf probe -m brd -F '*submit*')" brd_submit_bio
}

test_a_module_is_probed_through_the_DWARF_of_its_file() {
	load_module brd rd_nr=1
	perf probe -m /programs/brd.ko 'brd_submit_bio bio->operation'
	# REQ_OP_WRITE
	assert_equal "$(record_writes)" '3 operation=1'
}

test_a_failed_add_takes_back_probes_of_both_kinds() {
	mount_tracefs
	run perf probe -x /programs/probed -a measure -m /programs/brd.ko -a brd_submit_bio -a 'brd_submit_bio %nothing'
	assert_failure
	assert_output_contains 'The kernel says: Invalid register name'
	assert_equal "$(cat /sys/kernel/tracing/dynamic_events)" ''
}

test_the_kernel_without_debug_information_explains_what_it_lacks() {
	run perf probe -V vfs_read
	assert_output_matches 'struct file\*.file$'
	run perf probe vfs_read:3
	assert_failure
	assert_output_contains 'pass -k VMLINUX'
	run perf probe -k /programs/probed measure
	assert_failure
	assert_output_contains 'is not the build that is running'
	run as_user perf probe vfs_read
	assert_failure
	assert_output_contains root
}

test_a_glob_passes_over_functions_that_the_kernel_protects() {
	mount -t debugfs nodev /sys/kernel/debug
	run perf probe -D 'exc_int3' -D vfs_read
	assert_failure
	assert_output_contains 'the kernel allows no probe at exc_int3'
	run perf probe '[ev][xf][cs]_[ir][ne][ta][3d]'
	umount /sys/kernel/debug
	assert_success
	assert_equal "$(perf probe --list | xargs)" 'probe:vfs_read (on vfs_read)'
	perf probe --del '*'
}
