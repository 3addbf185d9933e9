#!/usr/bin/env bats
# BPF code that was loaded before perf started has the names that /proc/kallsyms gives it.
# Trampolines are in tests/guest/names.x86_64.sh.

load helpers

# start_bpf MODE: sets $TARGET.
start_bpf() {
	require_root
	background "$(program busy-bpf.c)" "$1" >state
	TARGET=$PID
	wait_until test -s state
	[ "$(cat state)" = ready ] || skip "BPF is $(cat state)"
	grep -q '^0*[1-9a-f].*\[bpf\]$' /proc/kallsyms || skip "BPF programs are interpreted, or hidden"
}

# Adds samples until each pattern has one: under load, a fixed time may hold none.
has_samples_in() {
	local pattern
	perf record -q -N -e cpu-clock -F 10000 -p "$TARGET" -- sleep 0.2
	perf script -F ip,sym >>samples
	for pattern; do
		grep -Eq " $pattern$" samples || return
	done
}

# Each sample in BPF code has the name of a symbol that starts at the nearest address before it.
assert_names_of_kallsyms() {
	assert_equal "$({ awk '{ print $1, 0, $3, $4 }' /proc/kallsyms && awk '/^ *ffff/ { print $1, 1, $2 }' samples; } | LC_ALL=C sort |
		awk '!$2 { names = ($1 "" == start ? names : " ") $3 " "; start = $1 ""; is_bpf = $4 == "[bpf]" }
			$2 && is_bpf && !index(names, " " $3 " ")')" ''
}

@test "a program without BTF, and its subprogram" {
	start_bpf plain
	wait_until has_samples_in 'bpf_prog_[0-9a-f]{16}_spinner' 'bpf_prog_[0-9a-f]{16}_F'
	assert_names_of_kallsyms
}

@test "a program with BTF, in record and top, and as upstream reads it" {
	start_bpf btf
	wait_until has_samples_in 'bpf_prog_[0-9a-f]{16}_spin_in_the_main_function' 'bpf_prog_[0-9a-f]{16}_spin_in_a_subprogram'
	assert_names_of_kallsyms
	background perf top -d 0.1 -e cpu-clock -p "$TARGET" -s sym >updates 2>errors
	wait_until grep -aEq '\[k\] bpf_prog_[0-9a-f]{16}_spin_in_a_subprogram' updates
	require_peer 7.2
	run peer 7.2 script -i perf.data -F ip,sym
	assert_output_matches ' bpf_prog_[0-9a-f]{16}_spin_in_'
}
