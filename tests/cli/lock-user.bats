# perf lock --user. The programs known-locks.* state the planted waits.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load runtimes

setup() {
	common_setup
	require_tracepoint syscalls:sys_enter_futex
}

record() {
	with_tracefs perf lock record --user -q "$@"
}

# "COUNT TYPE SYMBOL WAITER RELEASER" for each lock that the pattern picks, with the stacks' first functions.
locks() {
	perf lock contention -q -x '\t' -F contended --output - "${@:2}" | sed 's/\t /\t/g; s/ [(<][^\t]*//g' |
		awk -F '\t' '{ print $1, $3, ($6 == "" ? "-" : $6), $7, $8 }' | sed 's/ *$//' | grep -E "$1" | sort
}

# total OPTION...: the milliseconds of the first row.
total() {
	perf lock contention -q -x , -F wait_total --output - "$@" | awk -F , 'NR == 1 { print $1 / 1e6 }'
}

# folded EVENT FUNCTION: the milliseconds of the stacks that have it.
folded() {
	perf flame -q -e "$1" -o out.folded
	awk -v name=";$2;" 'index($0, name) { sum += $NF } END { print sum / 1e6 }' out.folded
}

PTHREAD_LOCKS='1 mutex - lookup trim
1 mutex queue_lock idle main
1 pi-mutex urgent_lock insert trim
4 mutex table_lock lookup rebuild'

@test "pthread: each lock has its count, name, waiters and releasers" {
	record "$(program known-locks.c)"
	assert_equal "$(locks 'mutex (-|[a-z]+_lock) (lookup|insert|idle) ')" "$PTHREAD_LOCKS"
	assert_equal "$(locks registry | sed 's/reader/writer/')" '2 rwlock registry+0x10 writer update'
	IFS=', ' read -r count total most average _ < <(perf lock contention -q -x , -L table_lock 2>&1)
	assert_equal "$count $average" "4 $((total / 4))"
	assert_between "$most" 30000000 $((total - 70000000))
	assert_between "$(total -L table_lock -S lookup)" 90 $((total / 1000000 - 9))

	run perf lock contention -L table_lock
	assert_output_matches '^   waited in +[0-9.]+ (ms|s )   lookup \(known-locks.c:[0-9]+\)'
	assert_output_matches '^ released in +[0-9.]+ (ms|s )   rebuild \(known-locks.c:[0-9]+\) <- main '
	assert_output_matches '^ {12} *[0-9.]+ (ms|s )   trim '

	# The idle thread waited longest, and comes after every lock.
	assert_between "$(total -Y condition)" 135 100000
	run perf lock contention -l
	assert_equal "$(sed -n '/^Idle threads/,$p' <<<"$output" | grep -c 'condition .* queue_filled')" 1
	assert_equal "$(sed -n '/^Idle threads/,$p' <<<"$output" | grep -cE 'mutex|rwlock')" 0
}

@test "the same without the C library's symbols, and by frame pointers" {
	require_mount_namespace
	unshare -m sh -c '[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug; exec "$@"' - \
		with_tracefs perf lock record --user -q "$(program known-locks.c -O2 -fomit-frame-pointer)"
	assert_equal "$(locks 'mutex (-|[a-z]+_lock) (lookup|insert|idle) ')" "$PTHREAD_LOCKS"
	record --call-graph fp "$(program known-locks.c)"
	assert_equal "$(locks table_lock | cut -d ' ' -f 1-3)" '4 mutex table_lock'
}

@test "C++: std::mutex and std::shared_mutex, but no condition or future" {
	require_command g++
	record "$(program known-locks.cc -O2)"
	assert_equal "$(locks 'bank::[a-z]+_mutex')" '1 rwlock bank::rates_mutex bank::quote bank::reprice
2 mutex bank::ledger_mutex bank::deposit bank::audit'
	assert_between "$(total -L ledger_mutex)" 60 100000
	assert_equal "$(locks 'bank::idle|lambda' | cut -d ' ' -f 1,2)" $'1 condition\n1 other'
}

@test "Rust: Mutex and RwLock, but no condition or channel, even without symbols" {
	require_command rustc strip nm
	record "$(program known-locks.rs -O)"
	assert_equal "$(locks 'LEDGER|RATES|CLOSING ' | sed 's/known_locks:://g; s/correct/quote/')" '2 mutex LEDGER deposit audit
2 rwlock RATES quote reprice
3 condition CLOSING idle'
	assert_between "$(total -L LEDGER)" 60 100000

	# The condition's last wait, at the value of a mutex, is the longest.
	strip -R .note.gnu.build-id -o stripped "$(program known-locks.rs -O)"
	record ./stripped
	for expected in LEDGER=2,mutex CLOSING=3,other; do
		offset=$(nm -C "$(program known-locks.rs -O)" | awk -v name="known_locks::${expected%=*}" '$3 == name { print substr($1, 14) }')
		assert_equal "$(perf lock contention -q -l -x , -F contended 2>&1 | tr -d ' ' | grep "$offset,\$" | cut -d , -f 1,3)" \
			"${expected#*=}"
	done
}

@test "report, flame, diff and the exports weigh by nanoseconds" {
	record "$(program known-locks.c)"
	waits=$(perf lock contention -q -t -x , -F wait_total --output - | awk -F , '{ sum += $1 } END { printf "%.0f", sum }')
	assert_equal "$(perf report -g none | grep -A 1 "event 'lock-wait'" | sed -n 's/.*count.*: //p')" "$waits"
	assert_equal "$(perf diff perf.data perf.data | grep -A 1 "Event 'lock-wait'" | grep -oE '[0-9]+' | head -n 1)" "$waits"
	assert_equal "$(perf report -g none | sed -n "/event 'lock-wait'/,\$p" | awk '/^ / { print $NF; exit }')" lookup
	assert_between "$(folded lock-wait lookup)" 110 $((waits / 1000000 - 29))
	assert_between "$(folded lock-release rebuild)" 90 "$(total -L table_lock -S lookup)"
	assert_equal "$(folded lock-wait main) $(folded lock-release lookup)" '0 0'
	assert_between "$(folded idle-wait idle)" 135 100000
	assert_between "$(total -o)" 135 $((waits / 1000000 + 1))
	assert_equal "$(perf lock script -G -F period,event | awk '/lock-wait/ { sum += $1 } END { printf "%.0f", sum }')" "$waits"
	assert_equal "$(perf lock contention -q -t -x , -L table_lock 2>&1 | awk -F , '{ sum += $1 } END { print sum }')" 4

	# 10 ms of the first long wait.
	span=$(perf script --ns -G -F time,period,event | awk '/lock-wait/ && $2 > 3e7 {
		end = sprintf("%.6f", $1) # first, or the two ends of a tie could round differently
		printf "%.6f,%.6f", end - 0.011, end - 0.001; exit }')
	assert_equal "$(perf report -g none --time "$span" | grep -A 1 "event 'lock-wait'" | sed -n 's/.*count.*: //p')" 10000000

	require_peer 7.2
	assert_equal "$(peer 7.2 report --stdio -g none | grep -A 1 "event 'lock-wait'" | sed -n 's/.*count.*: //p')" "$waits"
	require_command go
	perf data convert -q --to-pprof locks.pb
	run go tool pprof -raw -symbolize=none locks.pb
	assert_output_matches 'lock.wait/nanoseconds'
}

@test "a holder is blamed for each thread that it keeps waiting, even one that gives up" {
	record "$(program known-locks.c)" crowd
	assert_equal "$(locks table_lock | cut -d ' ' -f 1-3,5)" '4 mutex table_lock crowd'
	assert_between "$(folded lock-release crowd)" "$(folded lock-wait impatient | awk '{ print $1 + 90 }')" \
		"$(total -L table_lock)"
}

@test "a holder that ends by releasing is named, and many sleeps for one turn are one wait" {
	for flag in -fplt -fno-plt -static; do
		record "$(program lock-turns.c -O2 -fomit-frame-pointer $flag)"
		assert_equal "$(locks turn_lock | cut -d ' ' -f 1-3,5)" '2 mutex turn_lock keep_waiting'
		assert_between "$(perf lock contention -q -x , -L turn_lock 2>&1 | awk -F , '{ print $3 / 1e6 }')" 90 100000
		assert_between "$(folded lock-release 'main;keep_waiting')" 95 100000
		assert_between "$(folded lock-release keep_waiting)" "$(folded lock-release main)" 100000
	done
}

@test "a program's function may be named like one of a lock" {
	record "$(program lock-turns.c -O2 -fomit-frame-pointer -fplt)"
	assert_equal "$(locks turn_lock)" '2 mutex turn_lock pthread_worker keep_waiting'
}

@test "a lock in shared memory is one row for all processes" {
	record "$(program known-locks.c)" shared
	assert_equal "$(locks ' mutex - lookup')" '1 mutex - lookup share'
	assert_between "$(folded lock-release share)" 20 100000
}

@test "--user watches a command, passes on its status and leaves no file" {
	mkdir tmp
	# shellcheck disable=SC2016 # the inner shell expands it
	TMPDIR=tmp run with_tracefs perf lock contention --user sh -c '"$0"; exit 7' "$(program known-locks.c)"
	assert_status 7
	assert_output_matches '^ +4 .* mutex .* table_lock$'
	assert_equal "$(find . -mindepth 1)" ./tmp
	run with_tracefs perf lock contention --user true
	assert_output_contains 'No thread waited for a lock.'
	TMPDIR=tmp run -127 with_tracefs perf lock contention --user ./absent
	assert_output_contains 'cannot run ./absent'
	assert_equal "$(find . -mindepth 1)" ./tmp
}

@test "a kill leaves no recording behind, nor does that of flame or a bundled script" {
	mkdir tmp
	has_recording() { compgen -G 'tmp/*/perf.data' >/dev/null; }
	is_clean() { [ -z "$(ls -A tmp)" ]; }
	for words in 'lock contention --user' flame 'script stackcollapse'; do
		# shellcheck disable=SC2086 # several words
		TMPDIR=tmp background with_tracefs perf $words sleep 100
		wait_until has_recording
		kill -KILL -- "-$PID"
		wait "$PID" 2>/dev/null || true
		wait_until is_clean
	done
}

both_sleep() {
	[ "$(cat "/proc/$1"/task/*/syscall | cut -d ' ' -f 1 | uniq -c | awk '{ print $1 }')" = 2 ] && [ -s said ]
}

@test "-p shows a deadlock that began before" {
	background "$(program known-locks.c -fomit-frame-pointer)" hang >said
	wait_until both_sleep "$PID"
	run with_tracefs perf lock contention --user -p "$PID" sleep 0.1
	assert_success
	assert_equal "$(grep -A 2 ' table_lock$' <<<"$output" | grep -oE 'backwards|1 still waiting' | xargs)" \
		'backwards 1 still waiting'
	assert_equal "$(grep -A 1 ' queue_lock$' <<<"$output" | grep -o forwards)" forwards
	refute_output_contains released
	record -p "$PID" sleep 0.1
	assert_between "$(total -L table_lock)" 100 100000
}

@test "a pipe, and what does not work with --user" {
	run --separate-stderr bash -c "with_tracefs perf lock record --user -q -o - '$(program known-locks.c)' |
		perf lock contention --user -i - -l"
	assert_stderr_contains table_lock
	for option in --overwrite -d --kernel-callchains; do
		run record $option touch ran
		assert_failure
		assert_output_contains 'waits for locks'
	done
	[ ! -e ran ]
	perf record -q true
	run perf lock contention --user
	assert_failure
	assert_output_contains "Use 'perf lock record --user'"
}

@test "Python: a Lock, but no queue or join" {
	[ -x /usr/bin/python3 ] || skip "needs the system's python3"
	require_bpf
	background /usr/bin/python3 "$PROGRAMS/known-locks.py"
	wait_until test -e ready
	record -p "$PID" sh -c 'touch go; while [ -e go ]; do sleep 0.02; done'
	assert_equal "$(locks ' mutex - deposit')" '2 mutex - deposit audit'
	assert_between "$(total -Y mutex -S deposit)" 60 100000
	assert_between "$(total -Y semaphore -S idle)" 30 100000
	assert_between "$(folded lock-wait deposit)" 60 100000
}

@test "Java: a monitor and a ReentrantLock, but no pool" {
	require_command java javac
	javac -d . "$PROGRAMS/KnownLocks.java"
	record java KnownLocks
	assert_equal "$(locks ' - KnownLocks.(deposit KnownLocks.audit|quote KnownLocks.reprice)$' | cut -d ' ' -f 2,4 | sort)" \
		$'monitor KnownLocks.deposit\nmutex KnownLocks.quote'
	assert_equal "$(locks ' monitor - KnownLocks.deposit' | cut -d ' ' -f 1)" 1
	assert_between "$(total -Y monitor -S deposit)" 30 100000
	assert_between "$(total -Y condition -S getTask)" 50 100000
}
