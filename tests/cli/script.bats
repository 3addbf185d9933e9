#!/usr/bin/env bats
# script's text is upstream's, because other programs parse it.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings

setup_file() {
	common_setup
	peer_path 7.2 >/dev/null || return 0

	local workload
	workload=$(program short-stack.c -fno-plt)
	upstream_record flat.data -e cpu-clock --sample-cpu --switch-events -- sh -c "$workload; sleep 0.01; true"
	upstream_record chains.data -e cpu-clock -g -- "$workload"
	upstream_record faults.data -e page-faults -c 1 -d -- "$workload"
}

# We look a return address up at one less, so a call that ends its function is not charged to the next one. Upstream
# shows such a caller at offset zero.
forget_boundary_callers() {
	awk 'NR == FNR { if (/^\t/ && previous ~ /^\t/ && $2 ~ /\+0x0$/) boundary[$1]; previous = $0; next }
	     /^\t/ && $1 in boundary { $0 = $1 } 1' theirs.raw "$1"
}

# like_upstream RECORDING OPTION...: leaves our text in the file `ours`.
like_upstream() {
	local file=$1 foreign=()
	[ -e "$file" ] || file=$BATS_FILE_TMPDIR/work/$1
	# Or 7.2 gives another kernel's addresses the names of this one.
	[[ $file != "$PERF_SAMPLES"/* ]] || foreign=(--kallsyms /dev/null)
	echo "script -i $*"
	peer 7.2 script --no-inline -i "$file" "${foreign[@]}" "${@:2}" >theirs.raw
	# Under dsoff, 7.2 calls the vDSO by the name of its temporary copy.
	sed -i -E 's,\(/tmp/perf-vdso\.so-\w+\+,([vdso]+,' theirs.raw
	perf script --no-inline -i "$file" "${@:2}" >ours.raw
	forget_boundary_callers theirs.raw >theirs
	forget_boundary_callers ours.raw >ours
	assert_same_samples ours theirs
}

setup() {
	common_setup
	require_peer 7.2
	RECORDINGS=$BATS_FILE_TMPDIR/work

	# Upstream finds the vDSO only in the cache.
	HOME=$BATS_FILE_TMPDIR/home
}

@test "the default text, with and without call chains" {
	like_upstream flat.data
	assert_file_matches ours '^ +short-stack +[0-9]+ \[[0-9]{3}\] +[0-9.]+: +[0-9]+ cpu-clock(:u)?: +[0-9a-f]+ inner\+0x'
	like_upstream faults.data
	like_upstream chains.data
	assert_file_matches ours '^short-stack +[0-9]+ '
	assert_file_matches ours $'^\t +[0-9a-f]+ outer\\+0x[0-9a-f]+ \\(/.*/short-stack\\)$'
}

@test "-G, --max-stack and --ns" {
	like_upstream chains.data -G
	refute_file_matches ours $'^\t'
	like_upstream chains.data --max-stack 2
	assert_equal "$(awk -F '\n' -v RS= 'NF > most { most = NF } END { print most }' ours)" 3
	like_upstream chains.data --ns
	assert_file_matches ours '\.[0-9]{9}:'
}

@test "-F lists, adds and removes fields" {
	like_upstream chains.data -F +pid,+misc,-period
	like_upstream chains.data -F comm,ip,sym,symoff,dsoff
	like_upstream flat.data -F -comm,-cpu,-dso
	like_upstream flat.data -F sw:tid,time,event
	like_upstream faults.data -F comm,addr,ip,dso
}

@test "a field that is unknown or was not recorded is refused" {
	run perf script -i "$RECORDINGS/flat.data" -F comm,symb
	assert_status 129
	assert_output_contains "Did you mean 'sym'?"
	run perf script -i "$RECORDINGS/flat.data" -F comm,+pid
	assert_status 129
	run perf script -i "$RECORDINGS/flat.data" -F brstack
	assert_status 1
	assert_output_contains 'do not have BRANCH_STACK attribute set'
}

@test "--show-*-events" {
	like_upstream flat.data --show-mmap-events --show-task-events --show-switch-events
	local name
	for name in MMAP2 'COMM exec' FORK EXIT 'SWITCH OUT' 'SWITCH IN'; do
		assert_file_matches ours "PERF_RECORD_$name"
	done
	like_upstream flat.data --show-round-events -F tid,time
	assert_file_matches ours '^PERF_RECORD_FINISHED_ROUND$'
	craft lost.data lost
	like_upstream lost.data --show-lost-events
	assert_file_matches ours 'PERF_RECORD_LOST lost 9$'
}

@test "tracepoint fields, with the names of kernel functions" {
	require_tracepoint kmem:kmalloc
	upstream_record events.data -e kmem:kmalloc,sched:sched_switch,sched:sched_process_exec,raw_syscalls:* -- sleep 0.01
	like_upstream events.data
	assert_file_matches ours 'kmem:kmalloc: .*call_site=[a-z_][a-z_0-9.]*\+0x'
	assert_file_matches ours 'sched_process_exec: filename=/.*sleep '
	like_upstream events.data -F trace:time,trace
	upstream_record stacks.data -g -e kmem:kmalloc -- true
	like_upstream stacks.data
	like_upstream stacks.data -F +pid
}

@test "filters" {
	local tid cpu times
	like_upstream flat.data --comms short-stack -F tid,cpu,time
	read -r tid cpu _ <ours
	times=$(awk 'NR == 10 || NR == 30 { print $3 }' ours | tr -d : | paste -sd ,)
	like_upstream flat.data --pid "$tid" -F comm,tid,time
	like_upstream flat.data --tid "$tid" -F comm,tid,time
	like_upstream flat.data -C $((10#${cpu//[][]/})) -F cpu,time
	like_upstream flat.data --time "$times" -F time
	assert_between "$(wc -l <ours)" 19 25
	like_upstream flat.data -S inner
	assert_equal "$(grep -cv ' inner+' ours)" 0
	like_upstream flat.data --dsos short-stack
	assert_equal "$(grep -cv 'short-stack)$' ours)" 0
}

@test "memory and branch fields" {
	require_samples
	like_upstream "$PERF_SAMPLES/weight_struct.data" -f
	like_upstream "$PERF_SAMPLES/weight_struct.data" -f -F addr,data_src,weight
	like_upstream "$PERF_SAMPLES/branch-4.14.data" -f -F ip,brstacksym
	like_upstream "$PERF_SAMPLES/branch-4.14.data" -f -F brstackoff,dso
}

@test "the text is the same at any number of threads" {
	perf script -i "$RECORDINGS/chains.data" --jobs 1 >one
	perf script -i "$RECORDINGS/chains.data" --jobs 5 >five
	assert_same_file five one
}

@test "control characters in names never reach the output" {
	craft perf.data control-characters
	perf script --show-mmap-events --show-task-events >text
	perf script -D >>text
	assert_file_matches text 'a\\x1b\[2J\\x0ab .*\(/crafted/\\x1b\]0;x\\x07\\x0d\)'

	objcopy --redefine-sym inner=$'in\e[31mner' "$(program short-stack.c -fno-plt)" $'work\e[1mload'
	upstream_record perf.data -g -- ./$'work\e[1mload'
	perf script >>text
	perf buildid-list >>text
	assert_file_matches text ' in\\x1b\[31mner\+0x'
	refute_file_matches text $'[\001-\010\013-\037\177]'
}

@test "evlist prints upstream's names, groups and frequencies" {
	upstream_record perf.data -F 500 -e '{cpu-clock,page-faults},task-clock' -- true
	local option
	for option in -f -g -F; do
		assert_equal "$(perf evlist $option </dev/null)" "$(peer 7.2 evlist $option -i perf.data | grep -v '^# Tip')"
	done
	run perf evlist -v -i perf.data
	assert_output_matches '^page-faults.*config: 0x2, .* 500, sample_type: IP\|TID\|TIME'
}
