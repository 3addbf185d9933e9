# shellcheck shell=dash disable=SC2016 # $retval and its like are for perf
# library: libbpf.so.1
# program: probed probed.c -O2 -idirafter /usr/include/x86_64-linux-gnu

# hits EVENTS COMMAND...: sets $output to "EVENT FIELD=VALUE..." for each hit, and removes every probe.
hits() {
	perf record -q -o perf.data -e "$@"
	perf probe -q --del '*'
	output=$(perf script -i perf.data -F event,trace | sed -E 's/^ *[^:]*:([^:]*): \([^)]*\)/\1/')
}

test_a_kprobe_reads_parameters_through_BTF() {
	perf probe -a 'vfs_write count file->f_path.dentry->d_name.name:string buf:ustring first=buf[0]@user' \
		-a 'vfs_write%return $retval:s64' -a 'ksys_write $params'
	run perf probe --list
	assert_output_matches '^  probe:vfs_write +\(on vfs_write with count name buf_ustring first\)$'
	assert_output_matches '^  probe:vfs_write__return +\(on vfs_write%return with arg1\)$'
	hits 'probe:*' sh -c 'printf hello >greeting'
	assert_output_matches '^ksys_write fd=1 buf=0x[0-9a-f]+ count=5$'
	assert_output_matches '^vfs_write count=5 name="greeting" buf_ustring="hello.* first=104$'
	assert_output_matches '^vfs_write__return arg1=5$'
}

test_uprobes_read_variables_and_markers() {
	perf probe -x /programs/probed -a 'measure scale shape->next->name:string counter' -a 'inlined amount' \
		-a 'seven g pair.y' -a 'probe_probed:tick=%shapes:tick'
	hits 'probe_probed:*' probed
	assert_equal "$output" 'measure scale=-2 name="inner" counter=41
seven g=7 y=9
inlined amount=10
inlined amount=20
inlined amount=30
tick arg1=0 arg2=-5 arg3=41
tick arg1=1 arg2=-5 arg3=41
tick arg1=2 arg2=-5 arg3=41'
}
