#!/usr/bin/env bats
# Stacks that are deeper than the kernel's copy: read by BPF for root, and with the thread stopped for a user.
# The first ones are cut, which is how perf learns of the need. A busy machine makes that take longer.

load helpers
load runtimes
load terminal

ABYSS="$(printf ';recurse%.0s' {1..300});spin"

setup() {
	common_setup
	STACKS=$(program stacks.c -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)
}

tracer_of() {
	awk '/^TracerPid/ { print $2 }' "/proc/$1/status"
}

is_traced() {
	[ "$(tracer_of "$1")" != 0 ]
}

is_untraced() {
	[ "$(tracer_of "$1")" = 0 ]
}

# check_both_threads [as_user]
check_both_threads() {
	"$@" perf record -q -g -F 499 "$STACKS" two-abysses 2000
	fold
	assert_share ";_start;.*;main;abyss$ABYSS|;start_thread;abyss$ABYSS" ';spin' 50 100
	assert_share ";abyss$ABYSS|^[^;]*;\[cut stack\](;recurse)+;spin" ';spin' 100 100
	assert_file_matches folded ";main;abyss$ABYSS"
	assert_file_matches folded ";start_thread;abyss$ABYSS"
	assert_time ';spin' 1700 2300
}

@test "300 KB of stack is whole in each thread, and no sample is lost or counted twice" {
	check_both_threads
}

@test "so it is for a user" {
	require_unprivileged_profiling
	check_both_threads as_user
}

@test "a size that the user has chosen is kept" {
	perf record -q --call-graph dwarf,32768 "$STACKS" abyss 300
	fold
	assert_share '^[^;]*;\[cut stack\];' ';spin' 100 100
}

@test "the stacks of waits and of top are whole too" {
	require_bpf
	perf record -q --off-cpu "$STACKS" abyss-naps
	fold
	assert_share ";main;abyss$ABYSS" ';spin.*off-cpu' 50 100
	background "$STACKS" abyss 60000
	on_terminal "perf top -g -F 499 --children -p $PID"
	see ' [5-9][0-9]\.[0-9]+% +0\.00% .* _start'
}

@test "Python that starts later still has its functions beside a deep process, and the other way round" {
	require_bpf
	printf 'import time\ndef planted():\n    while time.process_time() < 1: pass\nplanted()\n' >job
	cp "$STACKS" deep
	printf './deep abyss 1000; /usr/bin/python3 job\n' >deep-first
	printf '/usr/bin/python3 job; ./deep abyss 1000\n' >deep-last
	for script in deep-first deep-last; do
		perf record -q -g -F 499 sh $script
		fold
		assert_share ";main;abyss$ABYSS" '^deep;' 50 100
		assert_share ';planted' '^python3;' 50 100
	done
}

@test "a user's process is let go once its stacks are shallow again, and when perf is killed" {
	require_unprivileged_profiling
	# shellcheck disable=SC2016 # for the inner shell
	background as_user perf record -q -g sh -c 'echo $$ >pid; exec "$0" surface 15000' "$STACKS"
	wait_until test -s pid
	wait_until is_traced "$(cat pid)"
	wait_until is_untraced "$(cat pid)"
	kill -0 "$(cat pid)"
	kill -KILL -- "-$PID"

	# shellcheck disable=SC2016 # for the inner shell
	background as_user perf record -q -g sh -c '"$0" abyss 2000 & echo $! >child; wait $! && touch finished' "$STACKS"
	wait_until test -s child
	wait_until is_traced "$(cat child)"
	kill -KILL "$PID"
	wait_until test -e finished
}

@test "-t and --no-inherit give a user no samples of other threads" {
	require_unprivileged_profiling
	as_user perf record -q -g --no-inherit "$STACKS" two-abysses 1000
	fold
	assert_file_matches folded ";main;abyss$ABYSS"
	refute_file_matches folded start_thread
	background as_user "$STACKS" two-abysses 60000
	wait_until grep -q '^Threads:.2' "/proc/$PID/status"
	as_user perf record -q -g -t "$PID" sleep 1
	fold
	assert_file_matches folded ';recurse;spin'
	assert_equal "$(perf script -f -G -F tid | sort -u | tr -d ' ')" "$PID"
}

@test "a program that checks for leaks at its exit is not traced, which would make that fail" {
	require_unprivileged_profiling
	run as_user perf record -q -g "$(program stacks.c -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fsanitize=leak)" abyss 300
	assert_success
	assert_output ''
	fold
	assert_share '^[^;]*;\[cut stack\];' ';spin' 100 100
}
