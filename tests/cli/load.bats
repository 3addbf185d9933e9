# Workloads of many things, few descriptors, and outputs that are slow or go away. Nothing is lost without a count.

load helpers

setup() {
	common_setup
	CROWD=$(program crowd.c)
}

teardown() {
	[ ! -s map-path ] || rm -f "$(cat map-path)"
	common_teardown
}

FAULTS=(-e page-faults:u -c 1)

few_descriptors() {
	prlimit --nofile=64 "$@"
}

# assert_accounted SEEN EXPECTED LOG: all were seen, or the log tells of a loss.
assert_accounted() {
	if grep -qiE 'lost [1-9]|[1-9][0-9,]* [a-z ]*lost' "$3"; then
		assert_between "$1" 0 "$2"
	else
		assert_equal "$1" "$2"
	fi
}

# samples_of PATTERN: how many samples of perf.data have such a leaf.
samples_of() {
	few_descriptors perf script -G -F ip,sym | awk -v name="^$1\$" '$2 ~ name { n++ } END { print n + 0 }'
}

# Starts 2,000 threads, which wait for the file "go". $UNTIL_DONE lets them go and waits for their end.
start_threads() {
	rm -f ready go
	background "$CROWD" threads 2000 ready go
	wait_until test -e ready
	UNTIL_DONE=(sh -c "touch go; while grep -qs '^State:.[^Z]' /proc/$PID/status; do sleep 0.05; done")
}

@test "2,000 threads and a storm of processes are recorded and read with 64 descriptors" {
	for crowd in 'threads 2000' 'processes 500'; do
		# shellcheck disable=SC2086
		few_descriptors perf record "${FAULTS[@]}" --call-graph dwarf,512 "$CROWD" $crowd 2>log
		assert_accounted "$(samples_of touch)" "${crowd#* }" log
		assert_accounted "$(few_descriptors perf report --stdio --no-children -g none -s tid,sym -S touch |
			grep -c '%.*:crowd')" "${crowd#* }" log
	done
}

@test "trace and stat follow them too" {
	require_tracepoint syscalls:sys_enter_getppid
	for crowd in 'threads 2000' 'processes 500'; do
		# shellcheck disable=SC2086
		with_tracefs prlimit --nofile=64 perf trace -e getppid -o calls "$CROWD" $crowd 2>log
		cat calls >>log
		assert_accounted "$(grep -c 'getppid(.*= ' calls)" "${crowd#* }" log
		# shellcheck disable=SC2086
		with_tracefs prlimit --nofile=64 perf stat -x, -o counts -e syscalls:sys_enter_getppid "$CROWD" $crowd
		assert_file_matches counts "^${crowd#* },"
	done
}

@test "record, stat and top attach to 2,000 threads beyond a soft limit of 64 descriptors" {
	(($(ulimit -Hn) > 2200 * 2 * $(getconf _NPROCESSORS_ONLN))) || skip "needs a higher hard limit on descriptors"
	start_threads
	prlimit --nofile=64: perf record "${FAULTS[@]}" -p "$PID" -- "${UNTIL_DONE[@]}" 2>log
	assert_accounted "$(samples_of touch)" 2000 log

	start_threads
	prlimit --nofile=64: perf stat -x, -o counts --per-thread -e page-faults:u -p "$PID" -- "${UNTIL_DONE[@]}"
	assert_between "$(grep -c '^crowd-[0-9]*,[1-9]' counts)" 2000 2001

	start_threads
	background prlimit --nofile=64: perf top --stdio -d 1 "${FAULTS[@]}" -p "$PID" >screen </dev/null
	wait_until test -s screen
	touch go
	wait "$PID"
	assert_file_matches screen '% +crowd +\[\.\] touch'
}

@test "under a hard limit of 64, attaching to them is refused with the cause" {
	start_threads
	for command in record stat 'top --stdio'; do
		# shellcheck disable=SC2086
		run few_descriptors perf $command -e page-faults:u -p "$PID" </dev/null
		assert_failure
		assert_output_contains "out of file descriptors"
	done
}

@test "a directory of 100 files is read beyond a soft limit, and a hard one is named" {
	mkdir perf.data
	perf record -q "${FAULTS[@]}" -o perf.data/data "$CROWD"
	touch perf.data/data.{0..99}
	assert_equal "$(prlimit --nofile=64: perf script -F ip,sym | grep -c ' touch$')" 1
	run few_descriptors perf script
	assert_failure
	assert_output_contains "Raise the limit with 'ulimit -n'"
}

@test "each of a JIT's 100,000 maps has its own name" {
	few_descriptors perf record "${FAULTS[@]}" "$CROWD" maps 100000 >map-path 2>log
	rm "$(cat map-path)"
	assert_accounted "$(few_descriptors perf script -F ip,sym | awk '$2 ~ /^generated_/ && !seen[$2]++' | wc -l)" 100000 log
}

# 10,000 dumps of 64 KB are beyond the 256 MB that record holds back, however fast it is. Unwound, they would all fit.
@test "a stalled output does not hold up the workload, and record counts what it loses" {
	mkfifo slow
	background sh -c 'exec <slow; until [ -e finished ]; do sleep 0.05; done; perf script -G -F ip >samples'
	perf record "${FAULTS[@]}" --call-graph dwarf,65528 --no-unwind -m 8M -o - \
		sh -c "$CROWD faults 10000; touch finished" >slow 2>log
	wait "$PID"
	lost=$(grep -oiE 'lost [0-9]+' log | tr -dc 0-9)
	assert_between "$lost" 2000 20000 || fail "$(cat log)"
	assert_between $((lost + $(wc -l <samples))) 10000 20000
}

@test "trace counts what a stalled output makes it lose" {
	require_tracepoint raw_syscalls:sys_enter
	mkfifo slow
	background sh -c 'exec <slow; until [ -e finished ]; do sleep 0.05; done; cat >calls'
	with_tracefs perf trace -m 8 -e write -o slow sh -c 'dd if=/dev/zero of=/dev/null bs=1 count=50000 status=none; touch finished' 2>log
	wait "$PID"
	cat calls >>log
	assert_accounted "$(grep -c 'write(.*= 1$' calls)" 50000 log
}

@test "a closed pipe ends a live command and its workload" {
	echo 'echo $$ >pid; while :; do ls >/dev/null; done' >endless
	commands=('record -g -o -' 'stat -I 10 --log-fd 1')
	! with_tracefs test -d /sys/kernel/tracing/events/raw_syscalls 2>/dev/null || commands+=('trace -o /dev/stdout')
	for command in "${commands[@]}"; do
		rm -f pid
		[[ $command == trace* ]] && wrapper=with_tracefs || wrapper=
		bash -c "$wrapper perf $command sh endless | until [ -s pid ]; do head -c 100; done
			echo \${PIPESTATUS[0]} >status" >/dev/null 2>&1
		assert_equal "$command $(cat status)" "$command 1"
		wait_until test ! -e "/proc/$(cat pid)"
	done
}

@test "a closed pipe ends top" {
	background sh -c 'while :; do :; done'
	run bash -c "perf top --stdio -d 1 -p $PID </dev/null 2>/dev/null | head -c 1 >/dev/null; echo \${PIPESTATUS[0]}"
	assert_output 1
}

@test "a closed pipe ends a reader without a word" {
	perf record -q "${FAULTS[@]}" "$CROWD" threads 2000
	for command in script 'script -D' 'report --stdio -s tid,sym,dso' 'inject -b -i perf.data'; do
		run env --default-signal=PIPE bash -c "perf $command | head -c 1 >/dev/null; echo \${PIPESTATUS[0]}"
		assert_output 141
	done
}
