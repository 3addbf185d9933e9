# record --call-graph dwarf: stacks unwound while recording, as every reader sees them.
load helpers
load readers

NO_FRAME_POINTERS=(-O2 -fomit-frame-pointer -fno-optimize-sibling-calls)
PLAIN='^leaf;spin;inner;outer;main;.*;_start$'
DEEP='^leaf;spin;(recurse;){30}main;.*;_start$'

setup() {
	common_setup
	STACKS=$(program stacks.c "${NO_FRAME_POINTERS[@]}")
}

record() {
	perf record -e cpu-clock:u -F 1000 "$@"
}

# leaf_stacks READER [FILE]: "leaf;caller;..." for each sample in leaf().
leaf_stacks() {
	read_with "$1" script --no-inline -F ip,sym -i "${2:-perf.data}" 2>>read.log | awk -v RS= -F '\n' '{
		stack = ""
		for (i = 1; i <= NF; i++) {
			split($i, words, " ")
			stack = stack (i > 1 ? ";" : "") words[2]
		}
		if (stack ~ /^leaf(;|$)/)
			print stack
	}'
}

# assert_stacks READER PATTERN [FILE]: there are many, and all match.
assert_stacks() {
	leaf_stacks "$1" "${3:-}" >stacks.txt
	assert_between "$(wc -l <stacks.txt)" 20 100000 || fail "$1 found too few stacks" "$(cat read.log)" || return
	assert_equal "$1: $(grep -Ev "$2" stacks.txt | sort -u)" "$1: "
}

all_readers_find() {
	local reader
	for reader in $(readers); do
		assert_stacks "$reader" "$@"
	done
}

# The sentence on whole stacks, in the last run's output and in report's.
assert_summaries_agree() {
	local pattern='[0-9.]+% of the stacks are whole.*'
	assert_output_matches "$pattern"
	assert_equal "$(perf report --stdio 2>&1 | grep -Eo "$pattern")" "$(grep -Eo "$pattern" <<<"$output")"
}

bytes_a_sample() {
	echo $(($(od -An -t u8 -j 48 -N 8 perf.data) / $(perf script -G -F tid | wc -l)))
}

@test "stacks are stored as short chains that every reader finds whole" {
	run record --call-graph dwarf "$STACKS" plain 200
	assert_success
	assert_summaries_agree
	assert_between "$(bytes_a_sample)" 80 300
	all_readers_find "$PLAIN"
	require_both_peers
}

@test "30 KB of stack is whole by default, with -z too" {
	run record --call-graph dwarf -z "$STACKS" deep 200
	assert_output_matches '^(9[0-9]|100)\.[0-9]% of the stacks are whole'
	assert_summaries_agree
	assert_between "$(bytes_a_sample)" 1 150
	all_readers_find "$DEEP"
	require_both_peers
}

@test "a stack deeper than the copy is known as cut, and has no invented frame" {
	run record --call-graph dwarf,8192 "$STACKS" deep 200
	assert_output_matches '^[0-9]\.[0-9]% of the stacks are whole.*The rest are cut'
	assert_summaries_agree
	all_readers_find '^leaf;spin(;recurse){7,9}$'
	require_both_peers
}

@test "the kernel's chain finishes a deep stack that has frame pointers" {
	record --call-graph dwarf,2048 "$(program stacks.c -fno-optimize-sibling-calls)" deep 100
	assert_stacks ours '^leaf;spin;(recurse;){30}main'
}

@test "the summaries agree on samples in the kernel, through exec and exit" {
	require_root
	run perf record -e cpu-clock --call-graph dwarf sh -c "for i in 1 2 3 4 5 6; do $STACKS syscall 15; done"
	assert_summaries_agree
	assert_between "$(perf script -F ip,sym | grep -c ' enter_kernel$')" 100 10000
}

@test "a signal frame's markers do not disturb upstream" {
	record --call-graph dwarf "$STACKS" signal 150
	all_readers_find '^leaf;spin;handler;[^;]*;interrupted;take_signal;main;.*;_start$'
	require_both_peers
}

@test "--no-unwind keeps dumps that upstream unwinds, in later pieces too" {
	record --call-graph dwarf --no-unwind "$STACKS" plain 100
	assert_between "$(bytes_a_sample)" 1000 66000
	all_readers_find '^leaf;spin;inner;outer;main;'
	assert_stacks ours "$PLAIN"
	record --call-graph dwarf --no-unwind --switch-output -o piece "$(program ticks.c "${NO_FRAME_POINTERS[@]}")" \
		300 1000 "$(kill -l USR2)" 160
	pieces=(piece.*)
	for reader in $(readers); do
		assert_between "$(read_with "$reader" script --no-inline -F ip,sym -i "${pieces[1]}" | grep -c ' main$')" 20 300
	done
	require_both_peers
}

@test "the samples of a binary that has gone are kept, with cut stacks" {
	cp "$STACKS" bare
	# The recorder is stopped until the binary has gone.
	record --call-graph dwarf,4096 sh -c \
		"$STACKS plain 100; kill -STOP \$PPID; ./bare realigned 100; mv bare aside; kill -CONT \$PPID"
	mv aside bare
	perf script -F comm,uregs -G >regs.txt
	assert_file_matches regs.txt '^ *bare '
	refute_file_matches regs.txt 'SP:0x'
	assert_stacks ours "$PLAIN|^leaf(;\\[cut)?\$"
	for reader in $(readers); do
		assert_equal "$(leaf_stacks "$reader" | wc -l)" "$(leaf_stacks ours | wc -l)"
		assert_equal "$(leaf_stacks "$reader" | grep -Ec "$PLAIN")" "$(leaf_stacks ours | grep -Ec "$PLAIN")"
	done
	require_both_peers
}

@test "fp suggests dwarf for code without frame pointers, and only for that" {
	run record --call-graph fp "$STACKS" plain 100
	assert_output_contains "without frame pointers. Record with --call-graph dwarf."
	run perf report --stdio
	assert_output_contains "without frame pointers. Record with --call-graph dwarf."
	run record --call-graph fp "$(program stacks.c -O0)" plain 100
	assert_success
	refute_output_contains dwarf
}

@test "an ordinary user gets a lower frequency, a notice, and still whole stacks" {
	require_unprivileged_profiling
	cp "$STACKS" stacks
	run as_user prlimit --memlock=1048576 perf record --call-graph dwarf ./stacks deep 400
	assert_success
	assert_output_matches 'lowered to (250|500|1000|2000) Hz with stack copies of [0-9]+ bytes.*ulimit -l'
	frequency=$(grep -Eo '[0-9]+ Hz' <<<"$output")
	assert_equal "$(as_user perf evlist -F | grep -Eo 'sample_freq=[0-9]+')" "sample_freq=${frequency% *}"
	chown "$(id -u)" perf.data
	assert_stacks ours "$DEEP"
}

has_two_threads() {
	grep -q '^Threads:.2' "/proc/$1/status"
}

@test "-p unwinds a thread of a process that has long been running, whose binary is deleted" {
	cp "$STACKS" server
	background ./server thread 100000
	wait_until has_two_threads "$PID"
	rm server
	run record --call-graph dwarf -p "$PID" "$(program two-loops.c)" 200
	assert_output_contains "100.0% of the stacks are whole"
	kill "$PID"
	all_readers_find '^leaf;spin;inner;outer;thread;[^;]+;[^;]+$'
	require_both_peers
}
