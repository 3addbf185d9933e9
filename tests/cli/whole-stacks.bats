#!/usr/bin/env bats
# Plain -g: whole stacks without frame pointers, at no cost in samples, and advice that fits.

load helpers
load terminal

NO_FRAME_POINTERS=(-O2 -fomit-frame-pointer)

# weight PATTERN [OPTION...]: of the stacks that match.
weight() {
	perf flame -q -o - "${@:2}" | grep -aE -- "$1" | awk '{ sum += $NF } END { print sum + 0 }'
}

# attribute NAME: its value in the first event.
attribute() {
	perf evlist -v -i perf.data | head -n 1 | grep -oE "$1[^,]*: [0-9]+" | tail -n 1 | awk '{ print $NF }'
}

@test "-g gives whole stacks without frame pointers, as ordinary call chains, unless the config says fp" {
	workload=("$(program fault-shares.c "${NO_FRAME_POINTERS[@]}")" 150 100)
	run perf record -g -e page-faults:u -c 1 "${workload[@]}"
	assert_output_matches '^(99\.[0-9]|100\.0)% of the stacks are whole'
	refute_output_contains 'process memory'
	assert_equal "$(weight ';_start;.*;main;alpha') $(weight ';_start;.*;main;beta')" '150 100'
	if peer_path 7.2 >/dev/null; then
		assert_equal "$(peer 7.2 script -F ip,sym --no-inline | grep -A 1 ' alpha$' | grep -c ' main$')" 150
	fi
	perf config call-graph.record-mode=fp
	perf record -q -g -e page-faults:u -c 1 "${workload[@]}"
	run perf evlist -v
	refute_output_contains STACK_USER
	assert_equal "$(weight ';_start;.*;main;alpha')" 0
}

@test "-g gives whole stacks in trace, in top and for waits" {
	require_tracepoint raw_syscalls:sys_enter
	waiter=$(program waiter.c "${NO_FRAME_POINTERS[@]}")
	with_tracefs perf trace -g -e clock_nanosleep -o lines "$waiter" >/dev/null
	assert_between "$(grep -A 1 '^ *nap (' lines | grep -c '^ *main (')" 1 1000
	perf record -q --off-cpu "$waiter" >/dev/null
	assert_between "$(weight ';_start;.*;main;nap;.*\[off-cpu\]')" 890000000 1e11
	background "$(program two-loops.c "${NO_FRAME_POINTERS[@]}")" 60000
	on_terminal "perf top -g --children -p $PID"
	see ' (9[0-9]|100)\.[0-9]+% +0\.00% .* _start'
}

# Prints the samples of hit(), how many have their caller, and how many a wrong one. Stdin has "PARITY" and frames.
judge_flood() {
	awk -v RS= '/ hit\n/ || / syscall(\n|$)/ || / hit$/ { all++ }
		/ (even|odd)\n/ { named++; wrong += ($0 ~ / odd\n/) != ($0 ~ /^odd/) } END { print all, named + 0, wrong + 0 }'
}

@test "a flood of tracepoint hits that nobody drains costs stack copies, and neither samples nor truth" {
	require_tracepoint syscalls:sys_enter_getpgid
	run with_tracefs perf record -g -e syscalls:sys_enter_getpgid "$(program flood.c "${NO_FRAME_POINTERS[@]}")" calls 20000
	refute_output_contains lost
	assert_output_contains 'mostly for lack of a stack copy'
	read -r all named wrong < <(perf script -F trace,ip,sym | sed -E 's/^ *pid: 0x[0-9a-f]*e$/odd/' | judge_flood)
	assert_equal "$all $wrong" '20000 0'
	assert_between "$named" 400 19999
}

@test "so does one of page faults, under an ordinary user's lock limit" {
	require_unprivileged_profiling
	chmod 777 . "$HOME"
	run as_user perf record -g -d -e page-faults:u -c 1 "$(program flood.c "${NO_FRAME_POINTERS[@]}")" faults 1500
	refute_output_contains lost
	read -r all named wrong < <(perf script -f -F addr,ip,sym | sed -E 's/^ +10[0-9a-f]{2}[13579bdf]000 .*/odd/' | judge_flood)
	assert_equal "$all $wrong" '1500 0'
	assert_between "$named" 0 1499
	assert_output_matches 'stacks are whole \([1-9]'
}

@test "a user's -g loses no sample of a clock while perf gets no CPU, and counts none twice" {
	require_unprivileged_profiling
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 0 ] || skip "needs a lock limit that applies"
	loops=$(program two-loops.c "${NO_FRAME_POINTERS[@]}")
	cp "$loops" stopped
	cp "$loops" running
	# shellcheck disable=SC2016 # for the inner shell
	run prlimit --memlock=$((4194304 * $(nproc --all))) as_user perf record -g -F 997 sh -c \
		'./running 300; kill -STOP $PPID; ./stopped 600; kill -CONT $PPID; ./running 300'
	refute_output_contains lost
	assert_output_contains 'mostly for lack of a stack copy'
	assert_between "$(weight '^stopped;' -f)" 540000000 660000000
	assert_between "$(weight '^running;' -f)" 540000000 660000000
	assert_between "$(weight '^running;_start;' -f)" 300e6 660000000
	assert_between "$(weight '^stopped;_start;' -f)" 5e6 100e6
}

@test "nor of any event in a group" {
	require_unprivileged_profiling
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 0 ] || skip "needs a lock limit that applies"
	loops=$(program two-loops.c "${NO_FRAME_POINTERS[@]}")
	# shellcheck disable=SC2016 # for the inner shell
	run prlimit --memlock=$((4194304 * $(nproc --all))) as_user perf record -g -F 997 -e '{cpu-clock,task-clock}' sh -c \
		'kill -STOP $PPID; $0 600; kill -CONT $PPID; $0 400' "$loops"
	refute_output_contains lost
	for event in cpu-clock task-clock; do
		assert_between "$(perf script -f -G -F event,period | awk "/$event/"' { sum += $1 } END { print sum }')" 900e6 1100e6
	done
}

@test "-g gives up the default frequency, then the size of copies, then the copies, and says so in one line" {
	require_root
	while IFS='|' read -r options expected line; do
		# shellcheck disable=SC2086 # several words
		run perf record -g -e cpu-clock $options true
		assert_equal "$options: $(attribute sample_freq) $(attribute sample_stack_user)" "$options: $expected"
		assert_equal "$(grep -E 'lowered|frame pointers, because' <<<"$output" | grep -cE -- "${line:-.}")" $((${#line} > 0))
	done <<-'END'
		-m 8M|1499 65528|
		-m 4M|997 65528|lowered to 997 Hz
		-m 1M|997 16384|lowered to 997 Hz with stack copies of 16384 bytes
		-m 256K|4000 |by frame pointers
		-m 4M -F 2000|2000 32768|lowered to stack copies of 32768 bytes
		-m 1M -F 4000|4000 |by frame pointers
		--overwrite|4000 |flight recorder
		--user-regs=sp|4000 |--user-regs
	END
}

@test "the advice names why stacks are cut, also in a later report" {
	perf record -e page-faults:u -c 1 --call-graph dwarf,16 "$(program fault-shares.c "${NO_FRAME_POINTERS[@]}")" 300 2>summary
	perf report --stdio >rows
	for file in summary rows; do
		assert_file_matches $file 'mostly because they are deeper than the 16 bytes that were copied'
		refute_file_matches $file 'call-graph dwarf|-fno-omit'
	done
	cp "$(program fault-shares.c -O0)" gone
	perf record -q -N --no-unwind -e page-faults:u -c 1 --call-graph dwarf,1024 ./gone 300
	rm gone
	run perf report --stdio
	assert_output_contains 'mostly in gone, which is missing or has changed'
	run perf report --stdio --symfs .
	assert_output_contains 'under the directory of --symfs'
}

@test "the advice on names fits the program" {
	cp "$(program fault-shares.c)" mine
	strip mine
	perf record -q -N -e page-faults:u -c 1 ./mine 300
	run perf report --stdio
	assert_output_contains 'Do not strip it'
	refute_output_matches 'mine: .*dbgsym'
	if [[ $(uname -m) =~ ^(x86_64|aarch64)$ ]]; then
		perf record -q -e cpu-clock:u "$(program tiny-jit.c)" quiet hidden >/dev/null
		run perf report --stdio
		assert_output_contains "See 'perf help jit'"
		refute_output_contains node
	fi
	require_command node
	perf record -q -e cpu-clock:u node -e 'let sum = 0; for (let i = 0; i < 3e8; i++) sum += i % 7'
	run perf report --stdio
	assert_output_contains 'Run node with --perf-basic-prof'
}

@test "-p says when the process idles and has children, and --tree takes them too" {
	background sh -c "sh -c '$(program two-loops.c) 60000; true'; true"
	wait_until pgrep -s "$PID" -x two-loops
	run perf record -e cpu-clock -p "$PID" sleep 0.3
	assert_output_contains "process $PID is idle, and -p leaves out the 2 that it had started. Add --tree"
	run perf flame -p "$PID" --tree -o tree.folded sleep 0.5
	refute_output_contains idle
	assert_file_matches tree.folded '^two-loops;_start;.*;main;.*heavy_loop '
	run perf record --tree true
	assert_failure
	assert_output_contains 'Add -p'
}

@test "the browser opens on the function that takes the time, and o orders by children" {
	perf record -q -g -e page-faults:u -c 1 "$(program fault-shares.c -O0)" 250 20
	on_terminal 'perf report --no-inline'
	see '^Samples: '
	see_selected ' alpha'
	press o
	see_selected ' _start'
	perf report --stdio -q -g none --no-inline | head -n 1 | grep -q ' _start$'
}
