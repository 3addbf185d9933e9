#!/usr/bin/env bats
# Each benchmark does the work that it reports. The kernel's own count of system calls is the witness.

load helpers

# count_calls SYSCALL FILTER BENCH-ARGUMENT...: sets $calls, and leaves the benchmark's text in `text`.
count_calls() {
	require_tracepoint "syscalls:sys_enter_$1"
	with_tracefs perf record -q -m 8M -e "syscalls:sys_enter_$1" --filter "$2" -o calls.data -- perf bench "${@:3}" >text
	calls=$(perf script -i calls.data -F tid | wc -l)
	tasks=$(perf script -i calls.data -F tid | sort -u | wc -l)
	processes=$(perf script -i calls.data -F pid | sort -u | wc -l)
}

@test "sched messaging sends every message, from processes or threads" {
	count_calls write 'count == 100 && fd > 2' sched messaging -g 2 -l 3
	assert_equal "$calls $tasks $processes" '2400 40 40'
	assert_file_matches text '^# 2 groups == 80 processes run$'
	assert_file_matches text '^     Total time: [0-9]+\.[0-9]{3} \[sec\]$'
	count_calls read 'count == 100' sched messaging -g 1 -l 2 -t -p
	assert_equal "$calls $tasks $processes" '800 20 1'
}

@test "sched pipe makes its round trips, and its figures agree" {
	count_calls write 'count == 4' sched pipe -l 500
	assert_equal "$calls $processes" '1000 2'
	assert_between "$(awk '/usecs.op/ { a = $1 } /ops.sec/ { print (a * $1 - 1e6) / a }' text)" -1 1
	count_calls write 'count == 4' -r 3 sched pipe -l 10 -T
	assert_equal "$calls $tasks $processes" '60 6 1'
}

@test "syscall basic makes its calls" {
	require_no_sanitizer "its run time calls getppid() too"
	count_calls getppid 'common_pid > 0' -f simple syscall basic -l 1234
	assert_equal "$calls" 1234
	assert_file_matches text '^[0-9]+\.[0-9]{3}$'
	assert_equal "$(wc -l <text)" 1
}

@test "mem runs each routine, at sizes that are no multiple of a word" {
	for benchmark in memcpy memset; do
		run perf bench mem $benchmark -s 4099 -l 10
		assert_success
		assert_equal "$(grep -cE '^ +[0-9.]+ (bytes|[KMG]B)/sec$' <<<"$output")" \
			"$(perf bench mem $benchmark -f help | grep -c '\.\.\.')"
	done
	run perf bench -f simple mem memcpy -f default -s 2MB
	assert_equal "${#lines[@]}" 2
	assert_between "${lines[1]}" 1e4 1e13
}

@test "futex wake wakes all threads, as many at once as asked" {
	count_calls futex 'op == 129 && val == 3' -r 2 futex wake -t 7 -w 3
	assert_equal "$calls" 6
	assert_file_matches text '^\[Run 2\]: Wokeup 7 of 7 threads in [0-9.]+ ms$'
	assert_file_matches text '^Wokeup 7 of 7 threads in [0-9.]+ ms \(\+-[0-9.]+%\)$'
}

@test "futex hash and epoll wait average their threads" {
	for words in 'futex hash -S -f 8' 'epoll wait' 'epoll wait -m -E -S -R -N 2 -f 3'; do
		# shellcheck disable=SC2086 # several words
		perf bench $words -t 2 -r 1 >text
		assert_equal "$(grep -c '^\[thread' text)" 2
		assert_file_matches text '^Averaged [1-9][0-9]* operations/sec'
		assert_between "$(awk '/^.thread/ { sum += $4 } /^Averaged/ { print sum / 2 - $2 }' text)" -1 1
	done
}

has_two_children() {
	read -r _ player _ <"/proc/$PID/task/$PID/children" || true
	[ -n "$player" ]
}

@test "a killed player ends the benchmark with an error" {
	[ -e /proc/thread-self/children ] || skip "needs the kernel to list child processes"
	background perf bench sched pipe -l 2000000000 >/dev/null 2>errors
	wait_until has_two_children
	wait_until grep -qE 'ctxt_switches:.*[0-9]{3}' "/proc/$player/status"
	kill -KILL "$player"
	wait "$PID" || status=$?
	assert_equal "$status" 1
	assert_file_matches errors 'was killed'
}

@test "benchmarks are listed, and mistakes are explained" {
	run perf bench
	assert_equal "$(grep -c '^    ' <<<"$output")" 8
	run perf bench mem all
	assert_output_contains "'mem/memset'"
	run perf bench sched pip
	assert_status 129
	assert_output_contains "Did you mean 'sched pipe'?"
	for words in 'sched pipe -l 0' '-f fancy syscall basic' 'mem all -l 2' 'mem memcpy -s lots' 'mem memset -f none' \
		'epoll wait -N 9'; do
		# shellcheck disable=SC2086 # several words
		run perf bench $words
		assert_failure
		assert_output_contains Error:
	done
	run prlimit --nofile=100 perf bench sched messaging -t -g 5
	assert_status 1
	assert_output_contains 'ulimit -n'
}
