# Options that have no effect in a mode draw a warning, and change nothing else.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load schedules

STACKS='--max-stack=1 --unwinder=builtin'
SYMBOLS='--symfs=. --vmlinux=image --kallsyms=symbols'

setup() {
	common_setup
	cp "$(program two-loops.c)" image
	echo 'ffffffff81000000 T _stext' >symbols
}

# check_rows [PROGRAM]: each line of stdin is "ARGUMENTS | OPTIONS | REASON". Each option is one word, and they go
# in the place of @. Without them there must be no such warning, and the same output.
check_rows() {
	local arguments options reason option plain
	while IFS='|' read -r arguments options reason; do
		# shellcheck disable=SC2086 # word lists
		run --separate-stderr "$@" perf ${arguments/@/} </dev/null
		assert_success
		[[ $stderr != *"no effect"* ]] || fail_run "a needless warning: $stderr"
		plain=$output
		[ -n "$options" ] || continue
		# shellcheck disable=SC2086 # word lists
		run --separate-stderr "$@" perf ${arguments/@/$options} </dev/null
		assert_success
		assert_output "$plain"
		for option in $options; do
			assert_stderr_contains "Warning: ${option%%=*} has no effect$reason"
		done
		assert_equal "$(grep -c 'no effect' <<<"$stderr")" "$(wc -w <<<"$options")"
	done
}

@test "the readers of samples" {
	perf record -q -F 500 -o flat ./image
	perf record -q -F 500 -g ./image
	check_rows <<-EOF
		report --header-only @ | --stats -n --sort=dso --no-children | with --header-only
		report --stats --stdio -f --jobs=1 @ | -H --percent-limit=1 $STACKS | with --stats or -D
		report -i flat @ | --children -G $STACKS | when no call chains
		report -g none @ | -G | with -g none
		report -F children,sym @ | --no-children | with the field children
		report @ | --time-quantum=1ms | without the key time
		report @ | --unwinder=libunwind | on perf.data, which has no stack dumps
		report -i flat -t , @ | --stdio-color=always | with -t
		report -s time --time-quantum=1ms -G $STACKS
		script --header-only @ | -D --ns --fields=ip | with --header-only
		script -D @ | --fields=ip --comms=a --pid=1 --tid=1 --cpu=0 --time=1,2 --dsos=a --symbols=a -G $STACKS $SYMBOLS | with -D
		script -G @ | $STACKS | with -G
		script -F comm @ | --ns | without the field time
		script -F comm @ | $STACKS | when no call chains
		script -g python @ | $SYMBOLS | with -g
		script --ns $STACKS
		data convert -i flat --to-pprof profile @ | $STACKS | on a recording without stacks
		annotate --no-source heavy_loop @ | --prefix=. --prefix-strip=1 | with --no-source
		annotate --source-only heavy_loop @ | --disassembler-style=intel | with --source-only
		kvm --host --no-guest @ report -i flat | --guestkallsyms=symbols | with --no-guest
		kvm @ buildid-list -i flat | --guestkallsyms=symbols | on the list
	EOF
}

@test "the readers of a schedule" {
	craft_story
	check_rows <<-EOF
		sched latency -D @ | -p --sort=max | with -D
		sched timehist -s @ | -S $STACKS $SYMBOLS | with -s
		sched timehist -s -I @ | --state | with both
		sched timehist --no-call-graph @ | $STACKS $SYMBOLS | with --no-call-graph
		sched map @ | --color-cpus=0 --color-pids=10 | without colours
		timechart -P @ | --proc-num=3 --io-skip-eagain --io-min-time=1ms --io-merge-dist=1ms | with -P
		sched timehist @ | $STACKS | on a recording without stacks
		timechart @ | $STACKS --io-skip-eagain | on a recording without
		timechart -p bob @ | --proc-num=3 | with -p
	EOF
}

@test "recording, counting and listing" {
	perf stat record -q -o total -e task-clock true
	check_rows <<-EOF
		record -o a -e cpu-clock/period=100000/ @ true | --freq=99 | when each event has a period
		record -o a -e cpu-clock/period=100000/ @ true | --count=99 | when each event has a period
		record -o a -e cpu-clock/call-graph=no/ @ true | -g --call-graph=dwarf | when each event has a call-graph
		record -o a -e cpu-clock/no-overwrite/ @ true | --overwrite | when each event
		record -o a -e cpu-clock/inherit/ @ true | -i --no-inherit | when each event
		record -o a -e cpu-clock:u @ true | --all-kernel | when each event has the modifier
		record -o a --no-time @ true | --clockid=mono | with --no-timestamp
		record -o a -e cpu-clock:u,task-clock/period=100000/ -F 99 --all-user -i -s true
		kvm @ record true | --guestmodules=symbols --guestvmlinux=image | on a recording
		stat -e task-clock:u @ true | --all-user | when each event has the modifier
		stat -n @ true | --all-user -i --no-scale --no-merge | with -n
		stat -x, -o counts @ true | --no-csv-summary | without both
		stat report -i total @ | --interval-clear | on a recording without intervals
		list -j sw @ | --no-desc | with -j
		bench @ | --format=simple --repeat=2 | on the list
		probe -x image -F @ | --force | when no probe is added
		probe -x image -F @ | --max-probes=2 | without --add
		probe -x image -F @ | --source=. --no-inlines | with --del, --list or --funcs
	EOF
}

@test "locks, allocations and system calls" {
	require_tracepoint lock:contention_begin
	require_tracepoint kmem:kmalloc
	require_tracepoint raw_syscalls:sys_enter
	with_tracefs perf lock record -q -o locks "$(program known-contention.c)" 2 1
	with_tracefs perf kmem record --no-all-cpus -q -o slab true
	with_tracefs perf trace record -q -o calls true
	check_rows with_tracefs <<-EOF
		lock contention -i locks --output - -t @ | --stack-skip=3 --max-stack=2 -v --vmlinux=image --kallsyms=symbols | with --threads
		lock contention -i locks --output - -l @ | --stack-skip=3 --max-stack=2 -v | with --lock-addr
		lock contention -i locks --output - @ | --max-stack=2 | on rows by caller
		lock contention -i locks -v --max-stack=2 --stack-skip=3
		lock record @ true | --call-graph=dwarf -g | when each event
		kmem stat -i slab @ | --sort=hit --line=1 --live --raw-ip | without a table
		kmem stat -i slab --alloc @ | --vmlinux=image --kallsyms=symbols | when no call site
		trace -s @ true | -T --no-comm --kernel-syscall-graph --symfs=. --payloads=auto | when only the summary
		trace -i calls -o - @ | --max-stack=2 --kernel-syscall-graph | on a recording without stacks
		trace -S @ true | -s | with -S
		trace @ true | --symfs=. | without stacks
	EOF
}

@test "top" {
	background "$(program two-loops.c)" 170000
	background perf top --stdio -p "$PID" -e cpu-clock:u --all-user --children >updates 2>errors
	wait_until grep -q -- '--children has no effect when no call chains' errors
	assert_file_matches errors '--all-user has no effect when each event'
}

@test "config, -q, rows on stderr and other programs' command lines draw no warning" {
	perf config report.percent-limit=1 hist.percentage=relative
	check_rows <<-EOF
		record -F 997 --call-graph dwarf,64000 -g -z=1 -o perf.data ./image
		script --force --no-inline -i perf.data
		record -o a --call-graph dwarf,8192 --event cpu-clock --switch-events --aio -z --sample-cpu --mmap-pages 8M true
		record -k 1 -o a true
		script -F pid,event,ip -f -i a
		script --show-mmap-events --no-itrace -f -i a
		script --show-mmap-events -F comm,pid -i a
		buildid-list -f -i a
		report --stats
		report --stats -q -n
		stat -x, -e task-clock:u --all-user true
	EOF
}
