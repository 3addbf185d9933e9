#!/usr/bin/env bats
# Recordings of Android's simpleperf. No distribution here packages it, so they are crafted from its sources' layout.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings

simpleperf() {
	command -p python3 -S "$PROGRAMS/craft-simpleperf.py" perf.data "$@"
}

LIBRARY='game::draw+0x10 (/data/app/base.apk!/lib/arm64-v8a/libgame.so)'
APP="$LIBRARY
com.example.Hot.loop+0x20 ([JIT app cache])
com.example.Main.run+0x0 (dexfile_in_memory_pid_4321_0x7b00000000)"

# assert_read_whole RECORDING BINARY-OF-BPF-CODE
assert_read_whole() {
	run --separate-stderr perf script -i "$1" -F sw:comm -F hw:comm,event,ip,sym,symoff,dso -F trace:event,trace,ip,sym,symoff,dso
	assert_equal "$stderr" ''
	assert_equal "$(sed -E 's/^\t +[0-9a-f]+ |^\t[0-9a-f]+ //' <<<"$output" | squeeze)" "com.example.a.long.package cpu-cycles:
$APP
com.example.a.long.package cpu-cycles:
gpu_submit+0x8 ([gpu])
do_el0_svc+0x10 ([kernel.kallsyms])
$APP
com.example.a.long.package cpu-cycles:
bpf_prog_filter+0x4 ($2)
[unknown] ([unknown])
sched:sched_switch: next_pid=99
do_el0_svc+0x20 ([kernel.kallsyms])
$LIBRARY"
}

@test "a recording is read whole and named by its own symbols" {
	simpleperf
	assert_read_whole perf.data '[unknown]'
	assert_equal "$(perf evlist)" $'cpu-cycles\nsched:sched_switch'
	run perf report --header --stdio -g none -s dso,sym
	assert_output_contains '# simpleperf_version : crafted'
	assert_output_matches '66.67% +0.00% +\[JIT app cache\] +\[\.\] com.example.Hot.loop'
	refute_output_contains Warning
	assert_equal "$(perf script report stackcollapse --no-comm | head -n 2)" '[unknown];bpf_prog_filter 1
com.example.Main.run;com.example.Hot.loop;game::draw 1'
}

@test "so is an old one, whose long records are not split" {
	simpleperf old
	assert_read_whole perf.data '[kernel.kallsyms]'
}

@test "so is a compressed one, with the kernel's symbols in a record" {
	require_command zstd
	simpleperf zstd kallsyms
	assert_read_whole perf.data '[unknown]'
}

@test "inject keeps what names it" {
	simpleperf
	perf inject -i perf.data -o injected.data
	assert_read_whole injected.data '[unknown]'
}

@test "a binary that is here comes before the recorded symbols, unless it is stripped" {
	cp "$(program two-loops.c)" app
	local address
	address=$(nm app | awk '$3 == "heavy_loop" { print $1 }')
	simpleperf "elf=$PWD/app,$address"
	assert_equal "$(perf script -G -F ip,sym,srcline --time 5, | xargs | cut -d ' ' -f 2,3 | cut -d : -f 1)" 'heavy_loop two-loops.c'
	strip app
	simpleperf "elf=$PWD/app,$address"
	assert_equal "$(perf script -G -F ip,sym --time 5, | awk '{ print $2 }')" recorded_name
}

@test "the kernel's map is anchored, so a kallsyms of another boot names it" {
	simpleperf
	printf '%s\n' 'ffffffc020010000 T _stext' 'ffffffc020010100 T from_other_boot' 'ffffffc020010200 T last' >kallsyms
	assert_equal "$(perf script -G -F ip,sym --kallsyms kallsyms --time 4, | xargs)" 'ffffffc008010120 from_other_boot'
}

@test "a cut or damaged one is told as such" {
	simpleperf
	head -c 100000 perf.data >cut.data
	run perf script -i cut.data
	assert_output_contains 'is truncated'
	printf '\xff\xff' | dd of=perf.data bs=1 seek=428 conv=notrunc status=none
	run perf script
	assert_status 1
	assert_output_contains 'the record at byte 424 claims to be'
}
