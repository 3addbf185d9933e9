# shellcheck disable=SC2154 # bats sets stderr

load helpers

setup() {
	common_setup
	require_tracepoint lock:contention_begin
	WORKLOAD=$(program known-contention.c)
}

# Four waits of at least 20 ms, each by a new thread. A busy machine adds short waits for other locks.
record() {
	with_tracefs perf lock record -q "$@" "$WORKLOAD" 4 20
}

@test "waits are counted, timed and laid on the function that asked for the lock" {
	record
	run perf lock contention -x , -F contended,wait_min,avg_wait,wait_max
	assert_success
	assert_equal "${lines[0]}" "# output: contended, min wait, avg wait, max wait, total wait, type, caller"
	IFS=', ' read -r count least average most total type _ <<<"$(grep n_tty_read+ <<<"$output" | head -n 1)"
	assert_equal "$count $type $average" "4 mutex $((total / 4))"
	assert_between "$least" 20000000 "$average"
	assert_between "$most" "$average" $((total - 3 * least))
}

@test "rows by thread, by lock and by stack" {
	record
	run perf lock contention -t -Y mutex -S n_tty_read
	assert_equal "$(grep -cE '^ +1 .* [0-9]+   waiter$' <<<"$output")" 4
	run perf lock contention -l -Y mutex -S n_tty_read
	assert_output_matches '^ +4 .* [0-9a-f]{16}   .*\(mutex\)$'
	run perf lock contention -v --max-stack 2 -L "$(grep -oE '[0-9a-f]{16}' <<<"$output" | head -n 1)"
	assert_equal "$(grep -P '^\t' <<<"$output" | sed 's/.*  //; s/+.*//' | sed -n '1p;$=')" $'n_tty_read\n2'
}

@test "filters, limits and the place of the output" {
	record
	run perf lock contention -q -Y rt-mutex,semaphore -S n_tty_read
	assert_output ''
	run perf lock contention -q -S no_such_function
	assert_output ''
	run perf lock contention -q -L 1234
	assert_output ''
	run --separate-stderr perf lock contention -q -t -E 2
	assert_equal "$output ${#stderr_lines[@]}" " 2"
	perf lock contention -q -t -E 2 --output table
	assert_equal "$(cat table)" "$(perf lock contention -q -t -E 2 --output -)"
	assert_equal "$(wc -l <table)" 2
	run perf lock contention -q -t -x ait -S n_tty_read
	assert_output_matches 'ait"waiter"$'
}

@test "--sort takes several keys, and shows them" {
	record
	run perf lock contention -t -x , -F wait_max --sort contended,wait_min -Y mutex -S n_tty_read
	assert_equal "${lines[0]} ${#lines[@]}" "# output: max wait, contended, min wait, pid, comm 5"
	tail -n +2 <<<"$output" | sort -c -t , -k 3,3nr
}

@test "-b watches a command and passes on its status" {
	# shellcheck disable=SC2016 # the inner shell expands it
	run with_tracefs perf lock contention -b -Y mutex sh -c '"$0" 3 5; exit 7' "$WORKLOAD"
	assert_status 7
	assert_output_matches '^ +3 .* mutex   n_tty_read\+0x'
	[ ! -e perf.data ]
	run -127 with_tracefs perf lock contention -b ./absent
	assert_output_contains "cannot run ./absent"
}

@test "upstream prints the same, from its recordings and from ours" {
	require_peer 7.2
	record -o ours.data
	peer 7.2 lock record -q -o theirs.data "$WORKLOAD" 4 20
	for file in ours.data theirs.data; do
		for options in "" "-x," "-l" "-l -x," "-t" "-k contended -F wait_min"; do
			# shellcheck disable=SC2086 # a word list
			peer 7.2 lock contention --stack-skip 0 -Y mutex -S n_tty_read -i $file $options 2>&1 | sort >expected
			# shellcheck disable=SC2086
			perf lock contention -Y mutex -S n_tty_read -i $file $options 2>&1 | sort >actual
			assert_same_file actual expected
		done
	done
	run peer 7.2 lock contention --stack-skip 0 -i ours.data
	assert_output_matches '^ +4 .* mutex   n_tty_read\+0x'
}

@test "mistakes name their fix" {
	perf record -q true
	run perf lock contention
	assert_failure
	assert_output_contains "Use 'perf lock record'"
	with_tracefs perf record -q -e lock:contention_begin,lock:contention_end "$WORKLOAD" 1 1
	run perf lock contention
	assert_failure
	assert_output_contains "group by -t or -l"
	run perf lock contention -t
	assert_output_matches ' waiter$'
	for options in "-t -l" "-k age" "-F age" "-Y padlock" "-b -i perf.data" perf.data "-t --output ./perf.data"; do
		# shellcheck disable=SC2086 # a word list
		run perf lock contention $options
		assert_status 129
	done
}

@test "report, info and script print what upstream does" {
	require_peer 7.2
	record
	for options in report "report -t" "report -c" "report -q -F wait_min -k contended" info "info -t" "info -m"; do
		# shellcheck disable=SC2086 # a word list
		peer 7.2 lock $options 2>&1 | sort >expected
		# shellcheck disable=SC2086
		perf lock $options 2>&1 | sort >actual
		assert_same_file actual expected
	done
	assert_equal "$(perf lock script -F tid,time,event)" "$(peer 7.2 lock script -F tid,time,event)"
	assert_equal "$(perf lock report -D | grep -c PERF_RECORD_SAMPLE)" "$(perf script -F event | wc -l)"
}

@test "with lockdep, report counts every acquisition" {
	require_command python3
	python3 "$PROGRAMS/craft-schedule.py" >stream <<-EOF
		0 0 a/10 lock:lock_acquire 0 inode 0x1000
		0 0 a/10 lock:lock_acquired inode 0x1000
		1 1 b/20 lock:lock_acquire 0 inode 0x1000
		2 1 b/20 lock:lock_contended inode 0x1000
		5 0 a/10 lock:lock_release inode 0x1000
		6 1 b/20 lock:lock_acquired inode 0x1000
		7 1 b/20 lock:lock_release inode 0x1000
		8 0 a/10 lock:lock_acquire 1 inode 0x2000
		9 0 a/10 lock:lock_release inode 0x2000
		10 0 a/10 lock:lock_acquire 2 rcu 0x3000
		11 0 a/10 lock:lock_release rcu 0x3000
	EOF
	perf inject -i stream -o perf.data
	run perf lock report -q -x , -c -F acquired,contended,wait_total
	assert_output $'inode, 3, 1, 4000000\nrcu, 1, 0, 0'
	run perf lock info -m
	assert_output $'Address of instance: name of class\n 0x1000: inode\n 0x2000: inode\n 0x3000: rcu'
	require_peer 7.2
	for options in report "report -c" "report -t" info; do
		# shellcheck disable=SC2086 # a word list
		assert_equal "$(perf lock $options 2>&1 | sort)" "$(peer 7.2 lock $options 2>&1 | sort)"
	done
}

@test "a thread that waits before it names itself has its last name" {
	require_command python3
	python3 "$PROGRAMS/craft-schedule.py" >stream <<-EOF
		0 0 early/10 comm
		1 0 early/10 lock:lock_acquire 0 inode 0x1000
		2 0 early/10 lock:lock_contended inode 0x1000
		3 0 early/10 lock:lock_acquired inode 0x1000
		4 0 early/10 lock:lock_release inode 0x1000
		5 0 late/10 comm
	EOF
	run perf lock report -i stream -q -t -x , -F wait_total
	assert_output 'late, 1000000, 1'
	run perf lock info -i stream -t
	assert_output_matches '^ +10: late$'
}

@test "-o lays the waits on the thread that held the lock" {
	require_tracepoint lock:contended_release
	record -e lock:contended_release
	run perf lock contention -q -o -Y mutex -S n_tty_read
	assert_equal "$(awk '{ sum += $1 } END { print sum }' <<<"$output")" 4
	refute_output_matches 'waiter|Unknown'
	run with_tracefs perf lock contention -bq -o -Y mutex -S n_tty_read "$WORKLOAD" 2 5
	assert_equal "$(grep -vE 'waiter|Unknown' <<<"$output" | awk '{ sum += $1 } END { print sum }')" 2
	record
	run perf lock contention -o
	assert_failure
	assert_output_contains "-e lock:contended_release"
}
