#!/usr/bin/env bats
# script's other times, fields and files, and its bundled scripts.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings

setup_file() {
	common_setup
	export LOOPS=$PWD/loops.data STACKS=$PWD/stacks.data
	perf record -q -k mono -e cpu-clock:u -F 1000 --sample-cpu -o "$LOOPS" "$(program two-loops.c)" 40
	perf record -q -e cpu-clock:u -F 1000 --call-graph fp -o "$STACKS" "$(program two-loops.c -O0)" 40
}

same_as_upstream() {
	echo "script $*"
	perf script "$@" >ours
	peer 7.2 script "$@" >theirs
	assert_same_file ours theirs
}

# upstream_script NAME RECORDING [ARGUMENT...]
upstream_script() {
	peer 7.2 script --no-inline -i "$2" -s "$(dirname "$(peer_path 7.2)")/../lib/perf-core/scripts/python/$1.py" -- "${@:3}"
}

@test "--reltime counts from the first line, and --deltatime from the line before" {
	craft perf.data plain
	assert_equal "$(perf script -F time --reltime | xargs)" '0.000000: 1.000000: 2.000000:'
	assert_equal "$(perf script -F time --deltatime --ns | xargs)" '0.000000000: 1.000000000: 1.000000000:'
	craft perf.data shuffled seed=1
	assert_equal "$(perf script -F time --deltatime --jobs 4 | cksum)" "$(perf script -F time --deltatime --jobs 1 | cksum)"
	run perf script --reltime --deltatime
	assert_status 129
}

@test "times, narrow columns, instructions and source code are upstream's" {
	require_peer 7.2
	local loops=(-i "$LOOPS" -S 'heavy_loop,light_loop')
	same_as_upstream "${loops[@]}" --reltime
	same_as_upstream "${loops[@]}" --deltatime -L
	TZ=XYZ-5:30 same_as_upstream "${loops[@]}" -F +tod --ns
	same_as_upstream "${loops[@]}" -F +insn,+insnlen,+srccode
	assert_file_matches ours ' ilen: [0-9]+ insn: [0-9a-f]{2}'
	assert_file_matches ours '^\|[0-9]+ +.*(sink|for)'
	same_as_upstream -i "$STACKS" -S heavy_loop --no-inline --stop-bt main,other
	assert_file_matches ours ' main\+'
	refute_file_matches ours libc
}

@test "tod is the time of day, and needs a known clock" {
	assert_between $(($(date +%s) - $(date -d "$(perf script -i "$LOOPS" -F tod | head -n 1)" +%s))) 0 600
	run perf script -i "$STACKS" -F +tod
	assert_status 1
	assert_output_contains 'Record with -k'
}

@test "insn and disasm show what objdump finds at each address" {
	require_command objdump
	require_arch x86_64
	local binary
	binary=$(program two-loops.c)
	perf script -i "$LOOPS" -S heavy_loop,light_loop -F ip,dsoff,insn,disasm | sort -u >ours
	[ -s ours ]
	while IFS=$'\t' read -r place text; do
		[[ $place =~ \+(0x[0-9a-f]+)\)\ insn:\ (.*) ]]
		IFS=$'\t' read -r _ bytes mnemonic < <(objdump -d --insn-width 16 --start-address "${BASH_REMATCH[1]}" "$binary" | grep -m 1 '^ ')
		assert_equal "${BASH_REMATCH[2]}" "$(xargs <<<"$bytes")"
		assert_equal "${text:0:2}" "${mnemonic:0:2}"
	done <ours
	assert_equal "$(perf script -i "$LOOPS" -F ip,insn --xed)" "$(perf script -i "$LOOPS" -F ip,disasm)"
	craft perf.data plain
	run --separate-stderr perf script -F ip,insn
	assert_equal "$(xargs <<<"$output")" '400010 400011 400012'
	assert_equal "$(grep -c 'no instructions are shown for /crafted/demo' <<<"$stderr")" 1
}

@test "cgroup, BPF records and the details of -I are upstream's" {
	require_peer 7.2
	require_root
	upstream_record perf.data -e cpu-clock --all-cgroups "$(program two-loops.c)" 10
	same_as_upstream -F comm,cgroup,ip
	assert_file_matches ours ' /'
	local details='^# (sibling|CPU [0-9c]|node[0-9]+ (meminfo|cpu)| L[0-9])'
	assert_equal "$(perf script -I | grep -E "$details" | sort)" "$(peer 7.2 script --header -I | grep -E "$details" | sort)"
	perf script --header >plain
	refute_file_matches plain "$details"
	require_samples
	same_as_upstream -f -i "$PERF_SAMPLES/tracepoints.data" -F comm,time --show-bpf-events
	assert_file_matches ours 'PERF_RECORD_BPF_EVENT type 1'
}

@test "-D names the registers, and --dump-unsorted-raw-trace keeps the file's order" {
	craft perf.data every-field
	assert_equal "$(perf report -D | grep '^\.\.\.\. ' | squeeze)" '.... AX 0x000000000000000a
.... BX 0x000000000000000b
.... CX 0x000000000000000c'
	craft perf.data two-rings
	assert_equal "$(perf script --dump-unsorted-raw-trace | awk '/_SAMPLE/ && n++ < 3 { print $1 / 1e9 }' | xargs)" '1 3 5'
	craft perf.data latecomers
	run --separate-stderr perf script -d
	assert_output ''
	assert_stderr_contains 'Misordered timestamps: 2'
}

@test "--addr-range widens the addresses of -S" {
	craft perf.data plain
	assert_equal "$(perf script -F ip -S 0x400011 --addr-range 2 | xargs)" '400011 400012'
	assert_equal "$(perf script -F ip -S 0xf --addr-range 3 | xargs)" '400010 400011'
	assert_equal "$(perf script -F ip -S 0xf --addr-range 3 --time 1.5, | xargs)" 400011
}

@test "--per-event-dump writes each event's text to a file of its own" {
	perf record -q -e cpu-clock:u -e page-faults/period=5/u -e major-faults/period=1000000/u "$(program two-loops.c)" 10
	run --separate-stderr perf script --per-event-dump
	assert_output ''
	perf script | grep ' cpu-clock' >expected
	assert_same_file perf.data.cpu-clock:u.dump expected
	assert_stderr_contains "perf.data.cpu-clock:u.dump ($(wc -l <expected) samples)"
	perf script | grep ' page-faults' >expected
	assert_same_file perf.data.page-faults_period=5_u.dump expected
	assert_equal "$(wc -c <perf.data.major-faults_period=1000000_u.dump)" 0
	rm ./*.dump
	mkdir perf.data.cpu-clock:u.dump
	run perf script --per-event-dump
	assert_status 1
	assert_output_contains 'cannot create perf.data.cpu-clock:u.dump'
}

@test "what script lacks is refused in one line" {
	local words
	for words in --itrace=i100 --insn-trace --call-trace --call-ret-trace '--dlfilter a.so' --list-dlfilters \
		'-g perl' '-s a.pl' '-F +ipc' '-F brstackinsn' '-F +flags' '-F +metric' 'report sctop' \
		'report flamegraph --template a' 'report flamegraph -- -f json' 'report gecko --user-color red'; do
		# shellcheck disable=SC2086 # several words
		run perf script $words
		assert_status 129
		assert_output_matches '^Error: this perf lacks .*\. .*\.$'
		assert_equal "${#lines[@]}" 1
	done
}

@test "stackcollapse gives the lines of upstream's script" {
	require_peer 7.2
	local options
	for options in '' --include-pid --include-tid '--include-pid --include-tid' --no-comm; do
		# shellcheck disable=SC2086 # several words
		perf script report stackcollapse -i "$STACKS" --no-inline -- $options | grep '_loop ' >ours
		# shellcheck disable=SC2086
		upstream_script stackcollapse "$STACKS" $options | grep '_loop ' >theirs
		assert_same_file ours theirs
	done
	assert_equal "$(perf script -i "$LOOPS" report stackcollapse | grep heavy_loop)" \
		"two-loops;heavy_loop $(peer 7.2 script -i "$LOOPS" | grep -c heavy_loop)"
}

@test "stackcollapse marks the kernel's frames, and keeps names as text" {
	craft perf.data ksymbol
	assert_equal "$(perf script report stackcollapse --kernel)" $'demo;[unknown]_[k] 1\ndemo;bpf_prog_0123_filter_[k] 1'
	craft perf.data control-characters
	assert_equal "$(perf script report stackcollapse)" 'a\x1b[2J\x0ab;[unknown] 1'
}

@test "flamegraph and gecko write our page and our Firefox profile" {
	cp "$STACKS" perf.data
	perf script report flamegraph --allow-download
	perf flame -o expected.html
	assert_same_file flamegraph.html expected.html
	perf script -i "$STACKS" report flamegraph -- -o other.html -f html
	assert_file_matches other.html '<html'
	perf script report gecko
	perf script report gecko --save-only other.json
	perf data convert --to-firefox expected.json
	assert_same_file gecko_profile.json expected.json
	assert_same_file other.json expected.json
	assert_equal "$(perf script -l | awk 'NR > 1 { print $1 }' | xargs)" \
		'flamegraph gecko stackcollapse syscall-counts syscall-counts-by-pid failed-syscalls failed-syscalls-by-pid'
}

@test "a script's name alone records and reports, leaves nothing, and keeps the command's status" {
	mkdir temporary
	TMPDIR=$PWD/temporary run perf script stackcollapse -F 1000 sh -c "$(program two-loops.c) 20; exit 3"
	assert_status 3
	assert_output_matches '^two-loops;.*main;heavy_loop [0-9]+$'
	assert_equal "$(find . -mindepth 1)" ./temporary
	echo 'import sys; print(sys.argv[1:])' >own.py
	assert_equal "$(perf script -i "$LOOPS" -s own.py report gecko)" "['report', 'gecko']"
}

@test "system calls are counted, as by upstream's scripts, and by name" {
	require_tracepoint raw_syscalls:sys_enter
	with_tracefs perf script record syscall-counts -q "$(program known-writes.c)"
	run perf script report syscall-counts
	assert_output_matches '^write +121$'
	assert_output_matches '^getppid +2$'
	run perf script report syscall-counts-by-pid known-writes
	assert_output_matches '^known-writes \[[0-9]+\]$'
	assert_output_matches '^  write +121$'
	run perf script report syscall-counts other
	refute_output_contains write
	run perf script report failed-syscalls
	assert_status 1
	assert_output_contains "Record with 'perf script record failed-syscalls'"
	require_peer 7.2
	assert_equal "$(perf script report syscall-counts | awk 'found { print $2 } /^---/ { found = 1 }')" \
		"$(upstream_script syscall-counts perf.data | awk 'found { print $2 } /^---/ { found = 1 }')"
}

@test "failed system calls are counted by error" {
	require_tracepoint raw_syscalls:sys_exit
	with_tracefs perf script record failed-syscalls-by-pid -q sh -c 'cd /absent; cd /absent; cd /dev/null; true' 2>/dev/null
	assert_equal "$(perf script report failed-syscalls-by-pid | grep -A 2 ': chdir' | squeeze)" \
		$'syscall: chdir\nerr = ENOENT 2\nerr = ENOTDIR 1'
	require_peer 7.2
	upstream_script failed-syscalls-by-pid perf.data | grep 'err =' | sort >theirs
	perf script report failed-syscalls-by-pid | grep 'err =' | sort >ours
	assert_same_file ours theirs
	assert_equal "$(perf script report failed-syscalls | tail -n 1 | squeeze)" "sh $(awk '{ n += $NF } END { print n }' theirs)"
}

@test "the calls of a 32-bit task have their own names" {
	require_tracepoint raw_syscalls:sys_enter
	require_arch x86_64
	local binary
	binary=$(program syscalls-32.c -m32 -nostdlib -static -fno-pie)
	"$binary" || [ $? = 7 ] || skip "needs a kernel that runs 32-bit programs"
	run with_tracefs perf script syscall-counts "$binary"
	assert_equal "$(sed '1,/^---/d' <<<"$output" | xargs)" 'close 1 exit 1 nanosleep 1 open 1 write 1'
}

@test "Ctrl-C ends the recording of a running process, and the report follows" {
	background "$(program two-loops.c)" 100000
	TMPDIR=$PWD background perf script stackcollapse -F 1000 -p "$PID" >stacks
	has_samples() {
		perf script -i perf-script.*/perf.data -F sym,ip 2>/dev/null | grep -q heavy_loop
	}
	wait_until has_samples
	kill -INT "$PID"
	wait "$PID" || true
	assert_file_matches stacks ';heavy_loop [0-9]+$'
	assert_equal "$(ls)" stacks
}

@test "a guest's kernel, the kernel's path and text pokes" {
	local image address
	image=$(program two-loops.c -no-pie)
	address=$(nm "$image" | awk '$3 == "heavy_loop" { print $1 }')
	PYTHONPATH=$PROGRAMS command -p python3 -SB - "$address" <<-'END'
		import importlib, sys
		craft = importlib.import_module("craft-recording")
		out = craft.Recording([])
		out.add(craft.MMAP, out.pack("IIQQQ", 2**32 - 1, 0, 0x400000, 0x10000, 0), b"[kernel.kallsyms]_text", misc=1)
		out.sample(int(sys.argv[1], 16), craft.SECOND, misc=craft.KERNEL)
		out.sample(0xffffffff81000010, 2 * craft.SECOND, misc=4)
		out.add(20, out.pack("QHH", 0x401000, 2, 2) + b"\x66\x90\xeb\x05", time=3 * craft.SECOND, misc=1)
		open("perf.data", "wb").write(out.contents())
	END
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000008 T in_guest' 'ffffffff81000100 T _etext' >kallsyms
	run --separate-stderr perf script -F ip,sym,dso -k "$image" --show-kernel-path --guestkallsyms kallsyms --show-text-poke-events
	assert_equal "$(squeeze <<<"$output")" "$(printf %x "0x$address") heavy_loop ($image)
ffffffff81000010 in_guest ([guest.kernel.kallsyms])
PERF_RECORD_TEXT_POKE 401000 old len 2 new len 2
Old bytes: 66 90
New bytes: eb 05"
	assert_equal "$(perf script -F ip,dso -k "$image" --time ,1.5 | awk '{ print $2 }')" '([kernel.kallsyms])'
}
