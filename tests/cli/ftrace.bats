#!/usr/bin/env bats
# perf ftrace latency on programs with planted calls, and perf kallsyms. The kernel's tracers are for the guests.
# A sleep gives a least duration, and the program's own clock around a call a greatest one.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load runtimes

# use SOURCE [FLAG...]: a copy, so that its probes are this test's alone.
use() {
	require_uprobes
	cp "$(program "$1" -O2 -fomit-frame-pointer "${@:2}")" app
}

# latency FUNCTION [OPTION...] [COMMAND...]
latency() {
	run --separate-stderr with_tracefs perf ftrace latency -x ./app -T "$@"
	assert_success
}

figure() {
	sed -n "s/^ *$1: *//p" <<<"$output"
}

# A line for each stack: its number of calls, and its functions up to main.
stacks() {
	awk '/ from here/ { printf "%s%s", sep, $6; sep = "\n"; done = 0 }
		/^\t/ && !done { printf " %s", $1; done = $1 == "main" } END { print "" }' <<<"$output"
}

own_probes() {
	with_tracefs grep -cF "$PWD/app:" /sys/kernel/tracing/uprobe_events || true
}

has_no_probes() {
	[ "$(own_probes)" = 0 ]
}

@test "the count, the buckets, the mean and the percentiles of planted calls" {
	use known-latency.c
	latency serve ./app
	read -r _ total longest < <(grep ^outside <<<"$output")
	assert_equal "$stderr" ''
	assert_equal "$(figure count)" 100
	assert_between "$(figure 'total time')" 85000 "$total"
	assert_equal "$(figure 'avg time')" $(($(figure 'total time') / 100))
	assert_between "$(figure 'max time')" 40000 "$longest"
	assert_between "$(figure 'p50 time')" "$(figure 'min time')" 4000
	assert_between "$(figure 'p99 time')" 4990 "$(figure 'max time')"
	assert_equal "$(awk -F '|' '/^ .*\|/ { rows++; sum += $2 } END { print rows, sum }' <<<"$output")" '22 100'
	assert_between "$(sed -n '/^     4 -    8 ms/,/^$/p' <<<"$output" | awk -F '|' '{ sum += $2 } END { print sum }')" 10 20
	has_no_probes
}

@test "-g gives the whole stack of each path without frame pointers, the slowest first" {
	use known-latency.c
	latency serve -g ./app
	assert_equal "$(stacks | sort -n)" '1 serve serve_timed rare_path main
9 serve serve_timed usual_path main
90 serve serve_timed quick_path main'
	assert_output_matches $'^\trare_path at known-latency.c:[0-9]+ \\(app\\)$'
	assert_equal "$(grep -c $'^\t_start' <<<"$output")" 3
	assert_equal "$(awk '/ from here/ { print $1; exit }' <<<"$output")" "$(figure 'max time')"
	awk '/ from here/ { print $1 }' <<<"$output" | sort -cnr
	latency serve --slowest 1 ./app
	assert_equal "$(stacks | wc -l)" 1
}

@test "-o records each call with its duration, for report, flame and upstream" {
	use known-latency.c
	require_peer 7.2
	latency serve -g -o calls.data ./app
	assert_equal "$(stacks | sort -n | cut -d ' ' -f 1,4 | xargs)" '1 rare_path 9 usual_path 90 quick_path'
	for reader in perf 'peer 7.2'; do
		assert_equal "$($reader script -i calls.data -G -F period | awk '{ sum += $1 } END { print NR, int(sum / 1000) }')" \
			"100 $(figure 'total time')"
	done
	assert_between "$(perf flame -q -i calls.data -o - | awk '/;main;rare_path;.*serve / { print $NF }')" 40000000 1e12
	run perf report -i calls.data --stdio --no-children -g none
	assert_output_matches "Samples: 100 +of event 'call-time'"
	assert_output_matches '^ +100.00% +app +app +\[\.\] serve$'
}

@test "each level of a recursion is a call, deeper than a return probe goes" {
	use known-latency.c
	latency descend --slowest 100 ./app shapes
	assert_equal "$(figure count)" 100
	assert_between "$(figure 'total time')" $((100 * 5050)) $((100 * $(figure 'max time')))
	assert_between "$(figure 'min time')" 100 $(($(figure 'max time') - 9900))
	assert_equal "$(stacks | awk '$NF == "main" { print NF - 2 }' | xargs)" "$(seq 100 | xargs)"
}

@test "threads and children pair up by themselves" {
	use known-latency.c
	latency serve sh -c './app threads; true'
	assert_equal "$(figure count) $stderr" '80 '
	assert_between "$(figure 'min time')" 1000 "$(figure 'p50 time')"
	assert_between "$(figure 'p90 time')" 7980 "$(figure 'max time')"
	assert_between "$(figure 'total time')" 300000 1000000000
}

# One task's exit took the probe from another in about every third run.
@test "record and stat keep a uprobe in a process whose relatives exit" {
	use known-latency.c
	group=test_$$_$RANDOM
	with_tracefs perf probe -q -x ./app "$group:serve=serve"
	command=(sh -c 'for run in 1 2 3 4 5 6; do ./app threads; done')
	with_tracefs perf record -q -N -e "$group:serve" "${command[@]}" || true
	with_tracefs perf stat -x, -o counts -e "$group:serve" "${command[@]}" || true
	wait_until with_tracefs perf probe -q -d "$group:*"
	assert_equal "$(perf script -F tid | wc -l) $(grep serve counts | cut -d, -f 1)" '480 480'
}

@test "a call lasts through its last jump, and a return probe there cuts no stack" {
	use known-latency.c
	latency nap ./app shapes
	assert_between "$(figure 'min time')" 3000 1000000000
	latency dispatch -g ./app shapes
	assert_equal "$(stacks)" '1 dispatch main
1 dispatch handle dispatch main
1 dispatch handle dispatch handle dispatch main'
	assert_between "$(figure 'total time')" 12000 1000000000
}

@test "a loop at the entry is one call, an empty function has one, and a longjmp() has no duration" {
	use known-latency.c -fcf-protection=none
	latency count_down ./app shapes
	assert_equal "$(figure count) $stderr" '1 '
	latency nothing ./app shapes
	assert_equal "$(figure count) $stderr" '1 '
	latency serve ./app escape
	assert_equal "$(figure count)" 1
	assert_between "$(figure 'max time')" 1000 "$(awk '/^outside/ { print $3 }' <<<"$output")"
	assert_stderr_contains '1 call was not seen to return'
}

@test "C++ by its readable name, and exceptions pass unharmed" {
	require_command g++
	use known-latency-throws.cc
	latency 'Cart::pay(int)' ./app
	assert_output_contains 'caught 3'
	assert_equal "$(figure count)" 8
	assert_between "$(figure 'min time')" 2000 1000000000
	assert_stderr_contains '2 calls were not seen to return'

	# This one jumps through a pointer. Its second call returns, and is timed whole.
	latency 'shop::Cart::pay(void (*)(int), int)' ./app
	assert_output_contains 'caught 3'
	assert_between "$(figure 'max time')" 2000 1000000000

	latency shop::relay ./app
	assert_stderr_contains '1 call was timed only up to a last jump'
	latency shop::relay --return-probes ./app
	assert_between "$(figure 'min time')" 2000 1000000000
	assert_equal "$stderr" ''
}

@test "Rust by its readable name" {
	require_uprobes
	require_command rustc
	cp "$(program probed-rust.rs)" app
	latency shop::checkout -g ./app
	assert_equal "$(figure count) $stderr" '1 '
	assert_output_matches $'^\tprobed_rust::main at probed-rust.rs:'
}

@test "Go, whose stacks move and whose goroutines change threads" {
	require_uprobes
	require_command go
	(cd "$PROGRAMS/go" && GOCACHE=$PERF_DEV_CACHE/go-cache GOFLAGS=-buildvcs=false go build -o "$OLDPWD/app" ./latency)
	latency main.descend ./app
	assert_output_matches '^done$'
	assert_equal "$(figure count) $stderr" '400 '
	assert_between "$(figure 'min time')" 2000 1000000000
}

@test "a function of the C library, in a running process" {
	use known-latency.c
	background ./app until stop
	libc=$(ldd app | awk '/libc.so/ { print $3 }')
	wait_until grep -q libc "/proc/$PID/maps"
	run with_tracefs perf ftrace latency -x "$libc" -T usleep -p "$PID" -- sh -c 'sleep 0.3; touch stop'
	assert_success
	assert_between "$(figure count)" 1 100000
	assert_between "$(figure 'min time')" 1000 1000000000
}

@test "no probe is left after Ctrl-C, a kill, or a command that cannot run" {
	use known-latency.c
	for signal in INT KILL; do
		background with_tracefs perf ftrace latency -x ./app -T serve \
			sh -c "./app && touch $signal && exec ./app until stop" >"$signal.out"
		wait_until test -e $signal
		assert_between "$(own_probes)" 2 10
		kill -$signal -- "-$PID"
		wait "$PID" || [ $signal = KILL ]
		[ $signal = KILL ] || has_no_probes
		wait_until has_no_probes
	done
	output=$(cat INT.out)
	assert_between "$(figure count)" 100 1000000
	run -127 with_tracefs perf ftrace latency -x ./app -T serve ./absent
	has_no_probes
}

@test "-e times the way between two tracepoints, in buckets of a given width" {
	require_tracepoint syscalls:sys_enter_clock_nanosleep
	run with_tracefs perf ftrace latency -e sys_enter_clock_nanosleep,syscalls:sys_exit_clock_nanosleep \
		--bucket-range 2500 --min-latency 500 --max-latency 5000 "$(program known-latency.c -O2 -fomit-frame-pointer)"
	assert_success
	assert_equal "$(grep '^ .*|' <<<"$output" | cut -d '|' -f 1,2)" '     0 -  500 us |          0 
   500 - 3000 us |          0 
  3.00 - 5.00 ms |          0 
  5.00 - ...  ms |         10 '
}

@test "mistakes are named, and the command's status is passed on" {
	use known-latency.c
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086 # a word list
		run with_tracefs perf ftrace $words touch ran
		assert_failure
		assert_output_contains "$message"
	done <<-'END'
		latency|name either a function
		latency -x ./app -T srve|Did you mean 'serve'?
		latency -x ./app -T serve_timed|is inlined wherever it is called
		latency -x ./app -T serve:3|is not one function
		latency -T a -T b|-T takes one function
		latency -T a --min-latency 5|need --bucket-range
		latency -T a --bucket-range 1 --max-latency 99999|the limit is 10000
		latency -e sys_enter_read|two different tracepoints
		latency -e no_such,sys_exit_read|there is no tracepoint 'no_such'
		-t wakeup|-t is function_graph or function
		--graph-opts deep=3|'deep=3' is not an option
		profile -s speed|total, avg, max, count, name
	END
	[ ! -e ran ]
	run with_tracefs perf ftrace latency -x ./app -T serve sh -c 'exit 7'
	assert_status 7
	assert_output 'No data found'
	has_no_probes
}

@test "kallsyms prints what upstream does, and fails for an unknown name" {
	require_root
	require_peer 7.2
	perf kallsyms vfs_read schedule >ours
	peer 7.2 kallsyms vfs_read schedule >expected
	assert_same_file ours expected
	run perf kallsyms no_such_symbol
	assert_status 1
	assert_output 'no_such_symbol: not found'
}

@test "Python's functions are in the stacks, also after a thread has ended" {
	[ -x /usr/bin/python3 ] || skip "needs the system's python3"
	require_uprobes
	require_bpf
	gcc -shared -fPIC -o app -x c - <<<'int planted(int n) { return n + 1; }'
	cat >caller.py <<-'END'
		import ctypes, threading, time
		planted = ctypes.CDLL("./app").planted
		def before(): planted(1)
		def after(): planted(2)
		time.sleep(0.5)
		before()
		thread = threading.Thread()
		thread.start()
		thread.join()
		time.sleep(0.1)
		after()
	END
	latency planted -g /usr/bin/python3 caller.py
	assert_equal "$(grep -oE '(before|after) at caller.py' <<<"$output" | sort | xargs)" \
		'after at caller.py before at caller.py'
}
