#!/usr/bin/env bats
# perf check, and what happens when an optional library cannot be loaded.
# shellcheck disable=SC2030,SC2031 # run sets output in each test

load helpers

# assert_agrees SUBJECT COMMAND...: the answer in the file `answers` is whether the command works.
assert_agrees() {
	local answer=no
	! "${@:2}" || answer=yes
	assert_file_matches answers "^  $answer +$1"
}

# assert_answers_hold [PREFIX...]: for the user that the prefix gives.
assert_answers_hold() {
	"$@" perf check system >answers
	assert_agrees 'your own programs' "$@" perf record -e cpu-clock:u -o perf.data true
	assert_agrees 'their time in the kernel' "$@" perf record -e cpu-clock:k -o perf.data true
	assert_agrees 'hardware counters' "$@" perf record -e instructions:u -o perf.data true
	assert_agrees 'precise samples' "$@" perf record -e instructions:up -o perf.data true
	assert_agrees 'branch stacks' "$@" perf record -e cycles:u -j any,u -o perf.data true
	assert_agrees 'breakpoints' "$@" perf record -e mem:0x1000:w:u -o perf.data true
	assert_agrees 'tracepoints' "$@" perf record -e sched:sched_switch -o perf.data true
	assert_agrees 'BPF' "$@" perf trace --payloads bpf -o /dev/null true
	assert_agrees 'names of kernel' "$@" grep -qE '^0*[1-9a-f][0-9a-f]* T _stext' /proc/kallsyms
	assert_agrees 'kernel code' "$@" head -c 0 /proc/kcore
	assert_file_matches answers "^  kernel.perf_event_paranoid = $(cat /proc/sys/kernel/perf_event_paranoid)$"

	# Every no has a reason.
	assert_equal "$(grep -A 1 '^  no' answers | grep -c '^     ')" "$(grep -c '^  no' answers)"
}

@test "check system tells root what works" {
	require_root
	require_mount_namespace
	assert_answers_hold unshare -m
	assert_file_matches answers '^  yes +your own programs'
}

@test "check system tells an ordinary user what works, and how to get the rest" {
	require_unprivileged_profiling
	assert_answers_hold as_user
	assert_file_matches answers "^  no +other users' processes"
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" != 2 ] ||
		assert_file_matches answers 'sudo sysctl kernel.perf_event_paranoid=1$'
	run as_user perf check -q system
	assert_success
	assert_output ''
}

@test "check system leaves tracefs unmounted" {
	require_tracefs
	run unshare -m sh -c 'umount -a -t tracefs; mount --make-rshared /; perf check system; grep tracefs /proc/mounts'
	assert_output_matches '^  yes +tracepoints'
	refute_output_matches '^[^ ]+ /[^ ]+ tracefs '
}

@test "check system fails under a container's seccomp filter, and names it" {
	require_mount_namespace
	run unshare -m "$(program deny-perf.c)" 1 perf check system
	assert_status 1
	assert_output_matches '^  no +your own programs'
	assert_output_contains 'a seccomp filter blocks perf_event_open'
	refute_output_matches '^  yes +(all CPUs|tracepoints|other users)'
}

@test "check feature answers as upstream does" {
	require_peer 7.2
	local words expected
	for words in libelf zstd,LibElf HAVE_ZSTD_SUPPORT libbfd zstd,libbfd no-such zstd,no-such '-q zstd' '-q libbfd'; do
		# shellcheck disable=SC2086
		run --separate-stderr peer 7.2 check feature $words
		expected="$status $(cut -c -31 <<<"$output")"
		# shellcheck disable=SC2086
		run --separate-stderr perf check feature $words
		assert_equal "$status $output" "$expected"
	done
	for words in $(peer 7.2 version --build-options | sed -En 's/: \[.*# ([A-Z0-9_]+).*/ \1/p'); do
		run perf check feature "$words"
		assert_output_matches '^ *[-a-zA-Z0-9_]+: \[ (on |OFF) \]'
	done
}

@test "check refuses what it does not know" {
	run perf check feature libelff
	assert_status 1
	assert_output_contains "Did you mean 'libelf'?"
	for words in '' feature 'feature ,' 'feature zstd zlib' 'system now' sistem; do
		# shellcheck disable=SC2086
		run perf check $words
		assert_status 129
	done
}

# without SONAME-START COMMAND...
without() {
	local file
	file=$(PATH=$PATH:/sbin ldconfig -p | awk -v start="$1" 'index($1, start) == 1 && $1 ~ /\.so\./ { print $NF; exit }')
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare -m sh -c 'mount --bind /dev/null "$0" && exec "$@"' "$file" "${@:2}"
}

# assert_missed FEATURE SONAME-START PACKAGE COMMAND...
assert_missed() {
	perf check feature "$1"
	run without "$2" perf version --build-options
	assert_output_matches "^ +$1: \[ OFF \]  # .* install $3"
	assert_equal "$(grep -c '#' <<<"$output")" 1
	run without "$2" perf check system
	assert_output_contains "install $3"
	run without "$2" perf report --stdio
	assert_success
	assert_output_contains heavy_loop
	run without "$2" "${@:4}"
	assert_failure
	assert_output_contains "install $3"
}

@test "a library that cannot be loaded is off, and only the command that needs it fails" {
	require_mount_namespace
	perf record -F 200 --call-graph dwarf -o perf.data "$(program two-loops.c)"
	assert_missed libarchive libarchive libarchive13 perf archive
	assert_missed libcapstone libcapstone libcapstone perf annotate --stdio heavy_loop
	assert_missed libunwind "libunwind-$(uname -m)" libunwind8 perf script --unwinder=libunwind
	assert_missed libpfm4 libpfm libpfm4 perf list vendor
	require_tracepoint raw_syscalls:sys_enter
	assert_missed bpf libbpf libbpf1 perf trace --payloads bpf true
}

@test "without slang, report on a terminal prints text, and --tui says what it needs" {
	require_mount_namespace
	perf record -F 200 -o perf.data "$(program two-loops.c)"
	run without libslang script -qec 'perf --no-pager report' /dev/null
	assert_success
	assert_output_matches '^# Overhead +Command'
	run without libslang script -qec 'perf report --tui' /dev/null
	assert_failure
	assert_output_contains 'install libslang2'
}
