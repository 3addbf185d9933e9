#!/usr/bin/env bats
# Every form of perf.data: other people's files, upstream's recordings, and crafted ones.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings

THREE_SAMPLES='demo 100 1.000000: 1000 crafted-event: 400010 [unknown] (/crafted/demo)
demo 100 2.000000: 1000 crafted-event: 400011 [unknown] (/crafted/demo)
demo 100 3.000000: 1000 crafted-event: 400012 [unknown] (/crafted/demo)'

sample_records() {
	perf report --stats -f -i "$1" 2>/dev/null | awk '$1 == "SAMPLE" && !seen++ { print $3 }'
}

places() {
	"$@" -G -F comm,tid,time,event,ip,sym,dso 2>/dev/null | squeeze
}

# We and upstream 7.2 find the same samples, with names.
assert_read_like_upstream() {
	places perf script -i "$1" >ours
	places peer 7.2 script -i "$1" >theirs
	assert_same_samples ours theirs
	assert_file_matches ours ' inner '
}

record_workload() {
	require_peer 7.2
	upstream_record "$@" -- "$(program short-stack.c -fno-plt)"
}

@test "every sample recording opens with its indexed count" {
	require_samples
	local name count lines
	while read -r name count _; do
		echo "$name"
		assert_equal "$(sample_records "$PERF_SAMPLES/$name")" "$count"
		perf report --stdio -f -i "$PERF_SAMPLES/$name" >rows
		assert_file_matches rows '^ +[0-9.]+%'
		perf evlist -f -i "$PERF_SAMPLES/$name" | grep -q .
		lines=$(perf script -f -F tid -i "$PERF_SAMPLES/$name" | wc -l)
		# Both members of this file's group moved at each sample.
		[ "$name" != group-read-lost.data ] || count=$((2 * count))
		assert_equal "$lines" "$count"
	done < <(sed 1d "$PERF_SAMPLES/INDEX.tsv")
}

@test "the sample recordings give upstream's comms, addresses and DSOs" {
	require_samples
	require_peer 7.2
	local file compared=0 options=(script -f --no-itrace -G -F 'comm,tid,ip,dso')
	for file in "$PERF_SAMPLES"/*.data; do
		peer 7.2 "${options[@]}" -i "$file" 2>/dev/null | squeeze >theirs
		[ -s theirs ] || continue
		echo "$file"
		# Upstream forgets a thread's name at its EXIT, and prints :TID.
		perf "${options[@]}" -i "$file" | squeeze |
			awk '{ getline theirs <"theirs"; split(theirs, word, " ") }
			     word[1] ~ /^:[0-9]+$/ { $0 = word[1] " " $(NF - 2) " " $(NF - 1) " " $NF } 1' >ours
		assert_same_file ours theirs
		compared=$((compared + 1))
	done
	assert_between "$compared" 28 31
}

@test "modules and vmlinux have upstream's names in call chains" {
	require_samples
	run perf script -f -i "$PERF_SAMPLES/raw_callgraph_branch-3.4.data"
	assert_output_contains '([ath9k_hw])'
	assert_output_contains '(/lib/modules/3.4.0/kernel/net/mac80211/mac80211.ko)'
	run perf script -f -i "$PERF_SAMPLES/group-read-lost.data"
	assert_output_contains 'ffffffff8dae3f2a [unknown] (/lib/modules/6.6.7-arch1-1/build/vmlinux)'
}

@test "a stack dump whose binaries are absent still shows where the sample was" {
	require_samples
	perf script -f -F tid,ip -i "$PERF_SAMPLES/fibo.compressed2.pipe.data" >text
	assert_equal "$(awk -v RS= 'NF > 1' text | grep -c '^ *157549')" 547
}

@test "an AUX trace is skipped with a notice" {
	require_samples
	run --separate-stderr perf script -f -i "$PERF_SAMPLES/intel_pt-4.14.data"
	assert_stderr_contains 'is not decoded'
	run --separate-stderr perf script -f --no-itrace -i "$PERF_SAMPLES/intel_pt-4.14.data"
	assert_equal "$stderr" ''
}

@test "hybrid PMUs keep their events apart" {
	require_samples
	run perf evlist -f -i "$PERF_SAMPLES/hybrid_topology.data"
	assert_output_matches '^cpu_core/cycles'
	assert_output_matches '^cpu_atom/cycles'
}

@test "upstream's directories, compression and build-id maps" {
	record_workload threads.data --threads -z
	[ -f threads.data/data.0 ]
	assert_read_like_upstream threads.data
	record_workload packed.data -z -g
	assert_read_like_upstream packed.data
	record_workload ids.data --buildid-mmap
	assert_read_like_upstream ids.data
}

@test "upstream's pipes, from a file, a pipe and stdin" {
	require_peer 7.2
	peer 7.2 record -q --no-bpf-event -z -o - -- "$(program short-stack.c -fno-plt)" >pipe.data
	assert_read_like_upstream pipe.data
	places perf script -i - <pipe.data >redirected
	assert_same_samples redirected theirs
	places perf script < <(cat pipe.data) >piped
	assert_same_samples piped theirs
}

@test "a sampled group gives each member its own count" {
	record_workload group.data -e '{cpu-clock,page-faults,task-clock}:S'
	perf script -i group.data -F time,period,event >ours
	peer 7.2 script -i group.data -F time,period,event >theirs
	assert_same_file ours theirs
	assert_file_matches ours 'task-clock'
	assert_equal "$(sample_records group.data)" "$(grep -c cpu-clock ours)"
}

@test "namespace and cgroup records" {
	require_root
	require_peer 7.2
	upstream_record perf.data --namespaces --all-cgroups -- unshare -u "$(program short-stack.c -fno-plt)"
	assert_read_like_upstream perf.data
	perf script --show-namespace-events --show-cgroup-events -F comm,tid >ours
	peer 7.2 script --show-namespace-events --show-cgroup-events -F comm,tid >theirs
	assert_same_file ours theirs
	assert_file_matches ours PERF_RECORD_NAMESPACES
}

@test "gzip, zstd and xz around a file or a pipe" {
	require_command gzip zstd xz
	craft file.data plain
	craft pipe.data plain pipe
	local tool file
	for tool in gzip zstd xz; do
		for file in file.data pipe.data; do
			$tool -c "$file" >wrapped
			assert_equal "$(perf script -i wrapped | squeeze)" "$THREE_SAMPLES"
			assert_equal "$($tool -c "$file" | perf script | squeeze)" "$THREE_SAMPLES"
		done
	done
}

@test "a truncated recording yields its first samples, and says where it ends" {
	record_workload whole.data
	perf script -i whole.data -F tid,time,ip >all
	local size
	size=$(perf script -i whole.data --header-only | awk '/data size/ { print $NF }')
	head -c $((size - 999)) whole.data >cut.data
	run --separate-stderr perf script -i cut.data -F tid,time,ip
	assert_success
	assert_stderr_contains "is truncated: it ends at byte $((size - 999))"
	assert_between "${#lines[@]}" $(($(wc -l <all) / 2)) $(($(wc -l <all) - 1))
	assert_equal "$(grep -cvxFf all <<<"$output")" 0
}

@test "a cut at any byte gives an error or some of the samples" {
	local form size length
	for form in late-attrs big pipe; do
		craft whole.data plain $form
		size=$(stat -c %s whole.data)
		for ((length = 0; length < size; length += 53)); do
			head -c $length whole.data >cut.data
			status=0
			perf script -i cut.data -F ip >out 2>err || status=$?
			[ $status = 0 ] || { assert_status 1 && assert_file_matches err '^Error: cut.data: '; }
			assert_equal "$(grep -cv ' 40001[012]$' out)" 0
		done
	done
}

@test "a truncated recording that lost its tracepoint formats prints its samples" {
	require_peer 7.2
	require_tracepoint raw_syscalls:sys_enter
	upstream_record whole.data -e raw_syscalls:sys_enter -- true
	local end
	end=$(perf script -i whole.data --header-only | awk '/data (offset|size)/ { end += $NF } END { print end }')
	head -c $((end - 1)) whole.data >cut.data
	run --separate-stderr perf script -i cut.data
	assert_success
	assert_stderr_contains 'tracepoint formats are lost'
	assert_equal "$(grep -c '^ *true ' <<<"$output")" "$(peer 7.2 script -i whole.data | grep -c '^ *true ')"
	assert_output_matches '^ *true +[0-9]+ '
}

is_larger() {
	[ "$(stat -c %s "$1" 2>/dev/null || echo 0)" -gt "$2" ]
}

@test "what upstream wrote before it was killed opens" {
	require_peer 7.2
	local compress
	for compress in --no-buildid -z; do
		background peer 7.2 record -q --no-bpf-event $compress -m 4 -o "killed$compress" -- \
			sh -c "while :; do $(program short-stack.c -fno-plt); done"
		wait_until is_larger "killed$compress" 12000
		kill -KILL -- "-$PID"
		run --separate-stderr perf script -i "killed$compress"
		assert_success
		assert_stderr_contains 'is unfinished'
		assert_output_matches '^ *short-stack .* inner\+'
	done
}

@test "both byte orders, word sizes and magics, any attr size, attrs after the data" {
	local options
	for options in '' big narrow 'big narrow' v1 'big v1' pipe 'big pipe' late-attrs 'big late-attrs' \
		attr=64 attr=72 'attr=104 big' attr=136 attr=1024 'attr=144 pipe' 'attr=400 big pipe'; do
		echo "options: $options"
		# shellcheck disable=SC2086 # a list of words
		craft perf.data plain $options
		run --separate-stderr perf script
		assert_equal "$(squeeze <<<"$output")" "$THREE_SAMPLES"
		assert_equal "$stderr" ''
	done
}

@test "upstream agrees on what the crafted files hold" {
	require_peer 7.2
	local options
	for options in '' 'big narrow'; do
		# shellcheck disable=SC2086 # a list of words
		craft perf.data plain $options
		assert_equal "$(peer 7.2 script -i perf.data | squeeze)" "$THREE_SAMPLES"
	done
}

@test "every sample field, in both byte orders" {
	local order fields=comm,tid,cpu,time,period,addr,data_src,weight,ip,iregs,uregs,brstack,phys_addr
	local start='demo 100 [003] 1.000000: 555 add0 10268100142 |OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A 77'
	local end='ABI:2 CX:0xc ABI:2 AX:0xa BX:0xb 0x400001/0x400002/M/-/-/42/CALL/- 9000'
	for order in little big; do
		craft perf.data every-field $order
		assert_equal "$(perf script -G -F $fields,ins_lat,retire_lat,data_page_size,code_page_size | squeeze)" \
			"$start 9 5 400010 $end 4K 2M"
		craft perf.data plain-weight $order
		assert_equal "$(perf script -G -F $fields | squeeze)" "$start 400010 $end"
	done
}

@test "deferred call chains join their samples" {
	local order
	for order in little big; do
		craft perf.data deferred $order
		assert_equal "$(perf script -F time,ip | xargs)" "1.000000: ffffffff81000010 400010 400020 \
2.000000: ffffffff81000011 400010 400020 3.000000: ffffffff81000012"
	done
}

@test "the open calls of --call-graph lbr become the user stack" {
	craft perf.data branch-calls
	assert_equal "$(perf script -F time,ip | xargs)" \
		"1.000000: 400310 400220 400120 2.000000: ffffffff81000010 400310 400220 400120"
	assert_equal "$(perf report -q -s comm --no-children -g folded,caller,count | xargs)" \
		"100.00% demo 1 0x120;0x220;0x310 1 0x120;0x220;0x310;0xffffffff81000010"
}

@test "a ksymbol names its range until it is unregistered" {
	local order
	for order in little big; do
		craft perf.data ksymbol $order
		assert_equal "$(perf script -F ip,sym,symoff | xargs)" \
			'ffffffffc0001004 bpf_prog_0123_filter+0x4 ffffffffc0001004 [unknown]'
	done
}

@test "unknown records and features are skipped and counted" {
	local form
	for form in file pipe; do
		craft perf.data unknown $form
		run --separate-stderr perf script
		assert_equal "$(squeeze <<<"$output")" "$THREE_SAMPLES"
		assert_stderr_contains 'skipped 2 records of unknown types'
		assert_stderr_contains 'skipped 1 unknown header feature'
	done
}

@test "records straddle zstd frames and COMPRESSED records" {
	require_command zstd
	local options
	for options in zstd zstd2 'zstd big' 'zstd2 big pipe'; do
		# shellcheck disable=SC2086 # a list of words
		craft perf.data $options
		run perf script -F time
		assert_equal "$(squeeze <<<"$output")" "$(seq -f '%.6f:' 200)"
	done
}

@test "rings are merged by time, and latecomers warn once" {
	craft perf.data two-rings
	run perf script -F time
	assert_equal "$(squeeze <<<"$output")" "$(seq -f '%.6f:' 1000)"
	craft perf.data latecomers
	run --separate-stderr perf script -F time
	assert_equal "${#lines[@]}" 1002
	assert_equal "$(grep -c '2 events were out of order' <<<"$stderr")" 1
}

@test "report.queue-size bounds the queue and loses no sample" {
	craft perf.data two-rings
	perf config report.queue-size=1000
	run --separate-stderr perf --debug ordered-events script -F time
	assert_equal "$(squeeze <<<"$output" | sort -n)" "$(seq -f '%.6f:' 1000)"
	assert_stderr_contains 'half flush'
	assert_stderr_contains 'raise it'
	assert_between "$(grep -o '[0-9]* bytes' <<<"$stderr" | sort -n | awk 'END { print $1 }')" 1 1000
}

@test "what is not a recording is refused by name" {
	echo 'These words are long enough to be a header.' >notes.txt
	touch empty
	mkdir folder
	local command file
	for command in script evlist report buildid-list; do
		for file in notes.txt empty folder absent; do
			run perf $command -i $file
			assert_status 1
			assert_output_matches "^Error: $file: "
		done
	done
	run perf script -i notes.txt
	assert_output_contains 'not a perf recording'
}

@test "another user's recording needs --force" {
	require_root
	craft perf.data plain
	chown 65534 perf.data
	local command
	for command in script evlist report buildid-list 'archive --all'; do
		# shellcheck disable=SC2086 # a list of words
		run perf $command </dev/null
		assert_failure
		assert_output_contains 'pass -f'
	done
	assert_equal "$(perf script -f | squeeze)" "$THREE_SAMPLES"
}
