# shellcheck shell=dash
# program: known-counts known-counts.c
# module: brd
# library: libcapstone.so.4

# A watchpoint reports the instruction after the access.
test_kernel_code_comes_from_kcore() {
	perf record -q -e mem:tasklist_lock:w -c 1 known-counts child=0 child=0 child=0
	perf annotate --stdio _raw_write_lock_irq >text
	run cat text
	assert_output_contains '<_raw_write_lock_irq>:  from /proc/kcore'
	run grep -B 1 '^ *100\.00 :' text
	assert_output_matches ' lock cmpxchgl '

	cat /proc/kallsyms >kallsyms
	chmod a+r perf.data kallsyms
	run as_user perf annotate -f --kallsyms kallsyms _raw_write_lock_irq
	assert_status 1
	assert_output_contains 'only root may read /proc/kcore'
}

test_record_keeps_a_copy_of_kcore() {
	perf --buildid-dir cache record -q --kcore -e mem:kernel_clone -c 1 known-counts child=0
	perf annotate --stdio >live
	chmod -R a+rX cache perf.data
	as_user perf --buildid-dir cache annotate -f --stdio >copied
	run cat copied
	assert_output_contains '<kernel_clone>:  from the copy of /proc/kcore'
	assert_equal "$(sed 's/the copy of //' copied)" "$(cat live)"
	run perf record --vmlinux "$(which known-counts)" true
	assert_status 1
	assert_output_contains 'is not the running kernel'
}

test_calls_in_the_kernel_are_named() {
	perf record -q -e mem:kernel_clone -c 1 known-counts child=0 child=0
	run perf annotate -n
	assert_output_matches "^ +2 : +$(awk '$3 == "kernel_clone" { print $1 }' /proc/kallsyms):"
	assert_output_matches ' callq +[0-9a-f]+ <copy_process>'
}

# In the file, calls have no targets but their relocations.
test_a_module_comes_from_kcore_and_then_from_its_file() {
	! grep -q ^brd /proc/modules || rmmod brd
	echo brd.ko: >"/lib/modules/$(uname -r)/modules.dep"
	load_module brd rd_nr=1
	perf record -q -e "mem:0x$(awk '$3 == "brd_submit_bio" { print $1 }' /proc/kallsyms):x" -c 1 \
		dd if=/dev/zero of=/dev/ram0 bs=4096 count=3 oflag=direct
	perf annotate -n >running
	rmmod brd
	rm "/lib/modules/$(uname -r)/modules.dep"
	perf annotate -n >unloaded
	run cat running
	assert_output_contains '<brd_submit_bio>:  from /proc/kcore'
	assert_output_matches '^ +3 : '
	assert_output_matches ' (callq|jmp) +[0-9a-f]+ <bio_endio>'
	run cat unloaded
	assert_output_matches '<brd_submit_bio>:  from .*(brd.ko|/elf)$'
	assert_output_matches '^ +3 : '
	assert_output_matches ' (callq|jmp) +[0-9a-f]+ <bio_endio>'
	assert_equal "$(grep -o '<brd_[^>]*>' unloaded)" "$(grep -o '<brd_[^>]*>' running)"
}
