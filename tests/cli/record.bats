# What record samples, from workloads that do things an exact number of times.
# shellcheck disable=SC2016,SC2154 # inner shells expand their scripts; bats sets stderr

load helpers

setup() {
	common_setup
	COUNTS=$(program known-counts.c)
}

samples() {
	perf script -F tid -G "$@" | wc -l
}

# tally FIELDS [OPTION...]: how often each line of script's text occurs, on one line.
tally() {
	perf script -G -F "$@" | awk '{ $1 = $1; print }' | LC_ALL=C sort | uniq -c | xargs
}

symbols() {
	perf script -G -F ip,sym "$@" | awk '{ print $2 }' | LC_ALL=C sort | uniq -c | xargs
}

address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { print "0x" $1 }'
}

# start_waiting STEP...: known-counts in the background, held until the file "go" exists.
start_waiting() {
	background "$COUNTS" say=ready wait=go "$@" say=finished
	wait_until test -e ready
}

# Without a PMU the kernel refuses these, so what counts is what was asked of it.
assert_attr() {
	local field
	for field in "$@"; do
		assert_output_matches "^  $field\$"
	done
}

require_two_cpus() {
	taskset -c 0 taskset -c 1 true || skip "needs CPUs 0 and 1"
}

# --- Targets

@test "a command's threads and children are followed, except with -i" {
	perf record -e mem:counter:w "$COUNTS" write=100 thread=20 child=3
	assert_equal "$(samples)" 123
	perf record -i -e mem:counter:w "$COUNTS" write=100 thread=20 child=3
	assert_equal "$(samples)" 100
}

@test "-p names a running process, follows it and ends with it" {
	start_waiting write=100 thread=20 child=3
	background perf record -e mem:counter:w -p "$PID"
	wait_until test -e perf.data
	touch go
	wait "$PID"
	assert_equal "$(symbols)" "123 store"
	assert_equal "$(tally comm)" "123 known-counts"
}

@test "-p neither misses nor doubles threads that come and go" {
	for _ in 1 2 3 4 5; do
		rm -f go ready
		background "$(program thread-churn.c)" >writes
		wait_until test -e ready
		perf record -e mem:counter:w -p "$PID" sh -c 'sleep 0.05; touch go; exec sleep 60'
		wait "$PID"
		assert_equal "$(tally comm)" "$(cat writes) thread-churn"
	done
}

@test "-p can use every debug register while threads come and go" {
	require_arch x86_64
	background "$(program thread-churn.c)" >writes
	wait_until test -e ready
	perf record -e mem:counter:w,mem:main,mem:spawn,mem:_start -p "$PID" sh -c 'sleep 0.05; touch go; exec sleep 60'
	wait "$PID"
	assert_equal "$(tally event)" "$(cat writes) mem:counter:w:"
}

@test "-p takes several processes" {
	start_waiting write=5
	local first=$PID
	rm ready
	start_waiting write=7
	run perf record -e mem:counter:w -p "$first,$PID" true
	assert_failure
	assert_output_contains "its own address in each process"

	local counts
	counts=$(program known-counts.c -no-pie)
	background "$counts" say=first wait=go write=5
	first=$PID
	background "$counts" say=second wait=go write=7
	wait_until test -e first -a -e second
	perf record -e "mem:$(address_of "$counts" counter):w" -p "$first,$PID" sh -c 'touch go; exec sleep 60'
	assert_equal "$(samples --pid "$first") $(samples --pid "$PID")" "5 7"
}

@test "-t follows new threads only with --inherit" {
	start_waiting write=100 thread=20
	perf record -e mem:counter:w -t "$PID" sh -c 'touch go; exec sleep 60'
	assert_equal "$(tally tid)" "100 $PID"
	rm go ready
	start_waiting write=100 thread=20
	perf record -e mem:counter:w --inherit -t "$PID" sh -c 'touch go; exec sleep 60'
	assert_equal "$(samples)" 120
}

@test "-t picks one thread among many that come and go" {
	background "$(program thread-churn.c)" >writes
	wait_until test -e ready
	perf record -e context-switches -c 1 -t "$PID" sleep 0.2
	assert_equal "$(perf script -F tid | sort -u | xargs)" "$PID"
}

@test "-u records the processes of one user" {
	require_root
	local uid=$((3000000 + $$)) counts
	counts=$(program known-counts.c -no-pie)
	chmod a+w .
	background "$counts" say=other wait=go write=1000
	for writes in 5 7; do
		background setpriv --reuid=$uid "$counts" say=ready$writes wait=go write=$writes
		wait_until test -e ready$writes
	done
	perf record -e "mem:$(address_of "$counts" counter):w" -u $uid sh -c 'touch go; exec sleep 60'
	assert_equal "$(symbols)" "12 store"
}

@test "-C limits a process to some CPUs" {
	require_two_cpus
	start_waiting cpu=0 write=10 cpu=1 write=7
	perf record -e mem:counter:w -C 1 -p "$PID" sh -c 'touch go; exec sleep 60'
	assert_equal "$(tally cpu)" "7 [001]"
}

# --- Events

@test "the default event is cycles, or cpu-clock without a PMU, at 4000 Hz" {
	local expected=cpu-clock
	! perf record -e instructions true || expected=cycles
	perf record true
	run perf evlist -F
	assert_output_matches "^$expected.*sample_freq=4000"
}

@test "-F sets the rate" {
	perf record -e cpu-clock -F 500 "$(program two-loops.c)" 200
	assert_between "$(samples)" 60 200
	assert_equal "$(perf script -F period | sort -u | xargs)" 2000000
}

@test "-c sets the period, and -d gives the addresses" {
	perf record -e page-faults:u -c 1 -d "$COUNTS" touch=200
	perf script -F addr,ip,sym | awk '/toucher/ { print $1 }' >addresses
	for ((page = 0; page < 200; page++)); do
		printf '%x\n' $((0x20000000 + page * $(getconf PAGESIZE)))
	done >expected
	assert_same_file addresses expected
	taskset -c 0 perf record -e page-faults:u -c 10 "$COUNTS" touch=200
	assert_equal "$(perf script -F ip,sym | grep -c toucher)" 20
}

@test "a PMU's terms select the event" {
	perf record -e 'software/config=2,period=1,name=faults/u' "$COUNTS" touch=50
	assert_equal "$(perf script -F event,ip,sym | grep -c 'faults: .* toucher')" 50
}

@test "hardware, cache and raw events reach the kernel" {
	run perf record -vv -e branch-misses:u true
	assert_attr 'config (0x)?5' 'exclude_kernel 1'
	run perf record -vv -e LLC-load-misses true
	assert_attr 'type 3' 'config 0x10002'
	run perf record -vv -e r1a8 true
	assert_attr 'type 4' 'config 0x1a8'
}

@test "tracepoints take wildcards and filters, and their formats are stored" {
	require_tracepoint syscalls:sys_enter_close
	with_tracefs perf record -e 'syscalls:sys_enter_clos?' --filter 'fd >= 1010' \
		-e syscalls:sys_exit_close --filter 'ret == -9' "$COUNTS" close=25
	assert_equal "$(tally event)" "15 syscalls:sys_enter_close: 25 syscalls:sys_exit_close:"
	run perf script
	assert_output_contains 'fd: 0x00000400'
}

@test "tracefs is mounted when it is missing" {
	require_tracepoint syscalls:sys_enter_close
	unshare -m sh -c 'umount -a -l -t tracefs; exec "$@"' - \
		perf record -e syscalls:sys_enter_close --filter 'fd >= 1000' "$COUNTS" close=4
	assert_equal "$(samples)" 4
}

@test "events with different sample types mix" {
	require_tracepoint syscalls:sys_enter_close
	with_tracefs perf record -e syscalls:sys_enter_close --filter 'fd >= 1000' -e mem:counter:w \
		-e page-faults/period=1,call-graph=fp/u "$COUNTS" write=11 close=5 touch=30
	run tally event
	assert_output_matches '^11 mem:counter:w: [0-9]+ page-faults.* 5 syscalls:sys_enter_close:$'
	assert_equal "$(perf script | grep -c toucher)" 30
}

@test "in a group each event samples, and with :S the leader reads the others" {
	perf record -e '{mem:counter:w,mem:narrow:w}' "$COUNTS" narrow=7 write=3
	assert_equal "$(tally event)" "3 mem:counter:w: 7 mem:narrow:w:"
	assert_equal "$(perf evlist -g | head -n 1)" "{mem:counter:w,mem:narrow:w}"
	taskset -c 0 perf record -e '{mem:counter:w,mem:narrow:w}:S' "$COUNTS" narrow=7 write=1 narrow=4 write=1
	assert_equal "$(perf script -F period,event | awk '/narrow/ { print $1 }' | xargs)" "7 4"
}

# --- Breakpoints

@test "a breakpoint by address counts writes, or reads and writes" {
	local counts
	counts=$(program known-counts.c -no-pie)
	perf record -e "mem:$(address_of "$counts" counter):w:u" "$counts" write=1000 read=30
	assert_equal "$(samples)" 1000
	perf record -e "mem:$(address_of "$counts" counter)/8:rw:u" -f -c 1 "$counts" write=1000 read=30
	assert_equal "$(samples)" 1030
}

@test "a breakpoint by symbol finds variables and functions, with any layout" {
	for flags in -pie -no-pie -static -static-pie; do
		perf record -e mem:counter,mem:store "$(program known-counts.c $flags)" write=40 read=2
		assert_equal "$(tally event)" "42 mem:counter: 40 mem:store:"
	done
}

@test "with -p, a breakpoint finds a shared library's function" {
	start_waiting close=9
	perf record -e mem:close -p "$PID" sh -c 'touch go; exec sleep 60'
	assert_equal "$(samples)" 10 # one more for the file "finished"
}

@test "a breakpoint's length follows its variable" {
	run perf record -e mem:narrow:w "$COUNTS" narrow=6
	refute_output_contains "covers only"
	assert_equal "$(samples)" 6
	run perf evlist -v
	assert_output_matches 'bp_len[^:]*: (0x)?2\b'

	run perf record -e mem:wide:w "$COUNTS" wide=6
	assert_output_contains "covers only 8 of its 32 bytes"
	assert_equal "$(samples)" 1
	perf record -e mem:wide+16:w "$COUNTS" wide=6
	assert_equal "$(samples)" 6
}

# --- Options

@test "-b, -j and --call-graph lbr ask for branch records" {
	run perf record -vv -b true
	assert_attr 'sample_type .*BRANCH_STACK.*' 'branch_sample_type ANY'
	run perf record -vv -j any_call,u true
	assert_attr 'branch_sample_type USER\|ANY_CALL'
	run perf record -vv --call-graph lbr true
	assert_attr 'sample_type .*CALLCHAIN.*BRANCH_STACK.*' 'branch_sample_type USER\|CALL_STACK.*'
}

@test "-s stores the counts of each thread" {
	require_peer 7.2
	taskset -c 0 perf record -s -e mem:counter:w "$COUNTS" write=1 thread=20 thread=300 child=4
	assert_equal "$(peer 7.2 report -D | awk '/PERF_RECORD_READ:/ && $NF { print $NF }' | xargs)" "20 300 4"
}

@test "-k stamps samples with the workload's clock" {
	local times clock
	for clock in 1:1 realtime:0 CLOCK_MONOTONIC_RAW:4 boottime:7; do
		mapfile -t times < <(perf record -k "${clock%:*}" -e page-faults -c 1 "$COUNTS" \
			"clock=${clock#*:}" touch=1 "clock=${clock#*:}")
		assert_between "$(perf script --ns -F time,ip,sym | awk '/toucher/ { print $1 }' | tr -d :)" "${times[@]}"
	done
}

@test "-D skips the start, but not its maps" {
	background perf record -D 2000 -e mem:counter:w "$COUNTS" write=100 wait=go write=7 2>log
	wait_until grep -q "Events enabled" log
	touch go
	wait "$PID"
	assert_equal "$(symbols)" "7 store"
}

@test "--no-time drops the times, and -T keeps them" {
	taskset -c "$(cut -d' ' -f39 /proc/self/stat)" perf record --no-time -e mem:counter:w "$COUNTS" write=9
	assert_equal "$(symbols)" "9 store"
	run perf evlist -v
	refute_output_matches 'sample_type: [A-Z_|]*TIME'
	perf record -T -e mem:counter:w "$COUNTS" write=9
	assert_equal "$(perf script --ns -F time | sort -u | wc -l)" 9
}

@test "--sample-cpu stores the CPU" {
	require_two_cpus
	perf record --sample-cpu -e mem:counter:w "$COUNTS" cpu=0 write=10 cpu=1 write=7
	assert_equal "$(tally cpu)" "10 [000] 7 [001]"
}

@test "upstream finds the processor, and with --sample-cpu the sockets, as in its own recording" {
	require_peer 7.2
	perf record -q --sample-cpu -o ours.data true
	peer 7.2 record -q -N --no-bpf-event -o theirs.data true
	for file in ours theirs; do
		peer 7.2 report --header-only -I -i $file.data | grep -E '^# (cpudesc|cpuid|sibling sockets) :' >$file.txt
	done
	assert_file_matches ours.txt '^# cpuid : .'
	assert_same_file ours.txt theirs.txt
}

@test "--switch-events stores each sleep" {
	perf record --switch-events -e dummy "$COUNTS" sleep=20
	assert_between "$(perf script --show-switch-events | grep -c 'SWITCH OUT *$')" 18 30
}

@test "--user-regs and -I store a function's argument" {
	require_arch x86_64
	perf record --user-regs=di -e mem:store "$COUNTS" write=3
	assert_equal "$(perf script -F uregs | xargs)" "ABI:2 DI:0x0 ABI:2 DI:0x1 ABI:2 DI:0x2"
	perf record -Idi -e mem:store "$COUNTS" write=2
	assert_equal "$(perf script -F iregs | xargs)" "ABI:2 DI:0x0 ABI:2 DI:0x1"
	perf record -I --user-regs -e mem:store "$COUNTS" write=2
	assert_equal "$(perf script -F iregs,uregs | grep -c 'DI:0x1 .*R15:.*DI:0x1 .*R15:')" 1
}

@test "--all-user and --all-kernel keep one mode" {
	require_root
	perf record --all-user -e context-switches -c 1 "$COUNTS" sleep=5
	assert_equal "$(samples)" 0
	perf record --all-user -e context-switches:k -c 1 "$COUNTS" sleep=5
	assert_between "$(samples)" 1 1000
	perf record --all-kernel -e context-switches,page-faults -c 1 "$COUNTS" sleep=5 touch=5
	run perf script -F event,ip,sym
	assert_output_contains context-switches
	refute_output_contains toucher
}

@test "--user-callchains and --kernel-callchains keep one part of each chain" {
	require_root
	perf record -g --user-callchains -e context-switches -c 1 "$COUNTS" sleep=5
	run perf script -F ip,dso
	assert_output_contains libc
	refute_output_contains kernel
	perf record -g --kernel-callchains -e context-switches -c 1 "$COUNTS" sleep=5
	run perf script -F ip,dso
	assert_output_contains kernel
	refute_output_contains libc
}

@test "--max-size ends the recording and the command" {
	run perf record --max-size 40K -e cpu-clock "$(program two-loops.c)" 600000
	assert_success
	assert_between "$(stat -c %s perf.data)" 30000 70000
	assert_between "$(samples)" 500 1100
}

@test "-o - feeds a pipe, and keeps the command's output out of it" {
	perf record -o - -e mem:counter:w "$COUNTS" clock=1 write=50 2>log | symbols -i - >found
	assert_equal "$(cat found)" "50 store"
	assert_file_matches log '^[0-9]+\.[0-9]{9}$'
	[ ! -e perf.data ]
}

@test "-q is silent" {
	run perf record -q -e mem:wide "$COUNTS" wide=1
	assert_success
	assert_output ""
}

@test "lost samples are counted exactly, with the remedy" {
	run perf record -m 1 -e mem:counter:w "$COUNTS" sleep=50 stop=1 write=3000 stop=0
	assert_success
	assert_output_contains "Use a larger -m"
	[[ $output =~ lost\ ([0-9]+)\ samples ]]

	# The kernel also counts the EXIT record, if the ring was still full.
	assert_between $((BASH_REMATCH[1] + $(samples))) 3000 3001
}

@test "a timer's samples are lost only to a full ring" {
	run perf record -m 512 -F max -e cpu-clock "$(program two-loops.c)" 100
	assert_success
	refute_output_contains lost
	run perf record -m 1 -e cpu-clock sh -c 'kill -STOP $PPID; "$0" 200; kill -CONT $PPID' "$(program two-loops.c)"
	assert_output_contains "Use a larger -m"
}

# --- An ordinary user

@test "an ordinary user gets exact counts and both kinds of stack" {
	require_unprivileged_profiling
	for mode in -g --call-graph=dwarf; do
		as_user perf record $mode -e mem:store "$COUNTS" write=5
		assert_equal "$(as_user perf script -F ip,sym | grep -c ' main$')" 5
		as_user perf record $mode "$(program two-loops.c)" 100
		run as_user perf script -F ip,sym
		assert_output_contains heavy_loop
		assert_output_contains main
	done
	run as_user perf evlist -v
	assert_output_contains "comm_exec: 1"
	run as_user perf script --show-mmap-events
	assert_output_matches "MMAP2 .*<$(readelf -n "$(program two-loops.c)" | awk '/Build ID/ { print $3 }')>"
}

@test "rings shrink to fit the lock limit" {
	require_unprivileged_profiling
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 0 ] || skip "needs a lock limit"
	run as_user prlimit --memlock=65536 perf record -v --call-graph dwarf -e mem:store "$COUNTS" write=2
	assert_success
	[[ $output =~ rings\ of\ ([0-9]+)\ KB ]]
	assert_between "${BASH_REMATCH[1]}" 4 "$(cat /proc/sys/kernel/perf_event_mlock_kb)"
	assert_output_contains "ulimit -l"
	assert_equal "$(as_user perf script -F ip,sym | grep -c ' main$')" 2
}

# --- The file and the workload

@test "the previous recording becomes perf.data.old, and both are private" {
	umask 0
	perf record -e mem:counter "$COUNTS" write=1
	perf record -e mem:counter "$COUNTS" write=2
	assert_equal "$(samples -i perf.data.old) $(samples)" "1 2"
	assert_equal "$(stat -c '%n %a' -- * | xargs)" "perf.data 600 perf.data.old 600"
}

@test "the workload inherits no descriptor, limit or signal setting" {
	[ "${VARIANT:-}" != tsan ] || skip "TSan starts a thread before main(), for which the C library takes over a signal"
	local probe='ls /proc/self/fd; ulimit -Sn; grep "^Sig[BI]" /proc/self/status'
	ulimit -Sn 200
	mkfifo control
	assert_equal "$(perf record --control fifo:control sh -c "$probe")" "$(sh -c "$probe")"
	assert_equal "$(perf record -q -o - sh -c "$probe" 2>&1 >/dev/null)" "$(sh -c "$probe")"
}

@test "the workload's exit status is passed on" {
	run perf record sh -c 'exit 42'
	assert_status 42
	run perf record sh -c 'kill -USR1 $$'
	assert_status $((128 + $(kill -l USR1)))
	run env --ignore-signal=CHLD perf record sh -c 'exit 3'
	assert_status 3
}

@test "Ctrl-C in a terminal ends the workload and the recording" {
	require_command tmux
	terminal new-session -d -x 120 -y 24 'env --default-signal=INT bash --norc'
	terminal send-keys "perf record -e mem:counter:w $COUNTS write=33 say=ready wait=never; echo \$? >status" Enter
	wait_until test -e ready
	terminal send-keys C-c
	wait_until test -s status
	assert_equal "$(cat status)" 0
	assert_equal "$(symbols)" "33 store"
	run terminal capture-pane -p
	assert_output_contains "33 samples"
}

# --- Other programs

# upstream_reads SAMPLES OPTION...: both versions find that many samples in store(), in a file and in a pipe.
upstream_reads() {
	local version
	with_tracefs perf record -q -o file "${@:2}"
	with_tracefs perf record -q -o - "${@:2}" >piped
	for version in 6.1 6.12; do
		peer $version script -i file --no-inline -F ip,sym >from-file 2>complaints
		peer $version script -i - --no-inline -F ip,sym <piped >from-pipe 2>>complaints
		assert_equal "$version $*: $(grep -c ' store$' from-file) $(grep -c ' store$' from-pipe) $(cat complaints)" \
			"$version $*: $1 $1 "
	done
}

@test "upstream reads each kind of recording" {
	require_peer 6.1
	require_peer 6.12
	require_tracepoint syscalls:sys_enter_close
	local work=("$COUNTS" write=20 thread=3 narrow=2 close=2 sleep=2)
	upstream_reads 23 -e mem:store "${work[@]}"
	upstream_reads 23 -e mem:store -g -d -W -R -P -s -k mono --sample-cpu --switch-events -I --user-regs "${work[@]}"
	upstream_reads 23 -e mem:store --call-graph dwarf -z "${work[@]}"
	upstream_reads 23 -e cpu-clock/period=1000000000/,mem:store,syscalls:sys_enter_close "${work[@]}"
	upstream_reads 23 -e '{mem:store,mem:narrow}' "${work[@]}"
	upstream_reads 20 -e '{mem:store,mem:narrow}:S' -i "${work[@]}"

	# Without times, only one CPU's events have an order.
	taskset -pc "$(cut -d' ' -f39 /proc/self/stat)" "$BASHPID"
	upstream_reads 23 -e mem:store --no-time "${work[@]}"
}

@test "upstream reads the recording of a running process" {
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	start_waiting write=20 thread=3
	perf record -e mem:store -p "$PID" sh -c 'touch go; exec sleep 60'
	for version in 6.1 6.12 7.2; do
		run --separate-stderr peer $version report --stdio -n
		assert_output_matches '100.00% +23 +known-counts +known-counts +\[\.\] store'
		assert_equal "$stderr" ""
	done
}

@test "--no-time names the samples of a task that moves to an earlier CPU" {
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	perf record -q -N -e mem:0x1000:w true || skip "needs hardware breakpoints"
	local binary
	binary=$(program migrating.c -no-pie)
	taskset -c 1 perf record --no-time -e "mem:0x$(nm "$binary" | awk '$3 == "moved" { print $1 }'):x" "$binary"
	assert_equal "$(perf script -F ip,sym | grep -c ' moved$')" 10
}
