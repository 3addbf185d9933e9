#!/usr/bin/env bats
# record --off-cpu and report --latency. waiter.c says what each workload does.

load helpers
load terminal

setup() {
	common_setup
	require_root
}

# waits_in FUNCTION [PERF...]: the number of samples of a blocked thread with that frame, and their nanoseconds. With
# RUNNABLE=1, those of a thread that waits for a CPU.
waits_in() {
	local reader=("${@:2}")
	"${reader[@]:-perf}" script -F event,period,ip,sym -i "${INPUT:-perf.data}" |
		awk -v RS= -v name=" $1(\n|\$)" -v runnable="${RUNNABLE:-0}" '
			$2 == "offcpu-time:" && $0 ~ name && ($4 $5 $6 == "[waitingforCPU]") == runnable { count++; sum += $1 }
			END { printf "%d %.0f\n", count, sum }'
}

# The naps were blocked for 0.9 s at least, and for no longer than the program saw them take.
assert_naps() {
	read -r count time < <(waits_in "$@")
	assert_between "$count" 3 6
	assert_between "$time" 895000000 "$(cat slept)"
}

@test "each wait is a sample with its stack and its length, under an event of its own" {
	perf record --off-cpu --call-graph dwarf -o perf.data "$(program waiter.c -O2 -fomit-frame-pointer)" >slept
	assert_naps nap
	perf report --stdio -g none -s sym >text
	assert_file_matches text "^# Samples: .* of event 'cpu-clock'"
	assert_file_matches text "^# Samples: .* of event 'offcpu-time'"
	sed -n '/offcpu-time/,$p' text >waits
	assert_file_matches waits ' \[\.\] nap$'
	assert_file_matches waits ' \[k\] (do|hrtimer)_nanosleep$'
}

@test "frame pointers are the default, and raw dumps and compression work too" {
	perf record --off-cpu -o perf.data "$(program waiter.c -O0)" >slept
	assert_between "$(waits_in schedule | cut -d ' ' -f 2)" 895000000 1e11
	perf record --off-cpu --call-graph dwarf --no-unwind -z -o perf.data "$(program waiter.c -O0)" >slept
	assert_naps nap
}

@test "upstream reads the waits" {
	require_peer 7.2
	perf record --off-cpu --call-graph dwarf -o perf.data "$(program waiter.c -O2 -fomit-frame-pointer)" >slept
	assert_naps nap peer 7.2
}

@test "being preempted is not being blocked" {
	perf record --off-cpu --call-graph dwarf -o perf.data "$(program waiter.c)" crowd 4 2>summary
	assert_between "$(grep -oE ' of [0-9]+\)' summary | tr -dc 0-9)" 1 "$(grep -oE '[0-9]+ samples' summary | tr -dc 0-9)"

	# The four threads spend 2.4 s waiting for the one CPU. A page fault can block them for a moment.
	assert_between "$(waits_in together | cut -d ' ' -f 2)" 0 400000000
	assert_between "$(RUNNABLE=1 waits_in together | cut -d ' ' -f 2)" 1800000000 1e11
	assert_between "$(waits_in main | cut -d ' ' -f 2)" 700000000 1e11
}

# assert_near ACTUAL EXPECTED: within 5% and 30 ms.
assert_near() {
	assert_between "$1" $(($2 * 95 / 100 - 30000000)) $(($2 * 105 / 100 + 30000000))
}

@test "running, blocked and runnable time add up to a thread's life, as the scheduler counts them" {
	[ -e /proc/self/schedstat ] || skip "needs /proc/PID/schedstat"
	perf record --off-cpu --call-graph dwarf -o perf.data "$(program contended.c)" >truth 2>summary
	read -r pid ran waited lived <truth
	perf script -G --tid "$pid" -F event,period,ip,sym | awk '
		{ sums[$2 == "cpu-clock:" ? 0 : /\[waiting for CPU\]$/ ? 1 : 2] += $1 }
		END { printf "%.0f %.0f %.0f\n", sums[0], sums[1], sums[2] }' >sums
	read -r running runnable blocked <sums
	cat truth sums
	assert_near "$running" "$ran"
	assert_near "$runnable" "$waited"
	assert_near "$blocked" $((lived - ran - waited))
	assert_near $((running + runnable + blocked)) "$lived"
	assert_near "$(waits_in nap | cut -d ' ' -f 2)" $((lived - ran - waited))
	assert_between "$(RUNNABLE=1 waits_in compute | cut -d ' ' -f 1)" 1 1e6

	# The share of whole stacks counts the waits too.
	assert_equal "$(grep -oE ' of [0-9]+\)' summary | tr -dc 0-9)" "$(grep -oE '[0-9]+ samples\)' summary | tr -dc 0-9)"
	require_peer 7.2
	assert_equal "$(RUNNABLE=1 waits_in compute peer 7.2)" "$(RUNNABLE=1 waits_in compute)"
}

has_waited() {
	[ -e perf.data ] && (($(waits_in stuck 2>/dev/null | cut -d ' ' -f 2) >= $1))
}

@test "a wait that is still open survives a kill, in a few slices" {
	background perf record --off-cpu --call-graph dwarf -o perf.data "$(program waiter.c)" hang
	wait_until has_waited 1000000000
	kill -KILL "$PID"
	read -r count time < <(waits_in stuck)
	assert_between "$time" 1000000000 1e11
	assert_between "$count" 1 $((time / 500000000))
}

@test "nothing is counted while the events are disabled" {
	perf record --off-cpu -D 60000 -o perf.data sh -c 'sleep 0.1; sleep 0.1'
	assert_equal "$(perf script -G -F event | wc -l)" 0
}

is_asleep() {
	[ "/proc/$PID/exe" -ef "$1" ] && grep -q pause "/proc/$PID/wchan" "/proc/$PID/stack" 2>/dev/null
}

@test "a thread that is blocked from before the start until after the end is shown, in each file" {
	hanging=$(program waiter.c -O2 -fomit-frame-pointer)
	background "$hanging" hang
	wait_until is_asleep "$hanging"
	start=${EPOCHREALTIME/./}
	perf record --off-cpu --call-graph dwarf -p "$PID" -o perf.data sleep 0.3
	elapsed=$((${EPOCHREALTIME/./} - start))
	read -r count time < <(waits_in stuck)
	assert_between "$count" 1 $((1 + time / 500000000))
	assert_between "$time" 300000000 "${elapsed}000"
	assert_equal "$(blockers | cut -d ' ' -f 1,2)" 'stuck sleep'

	perf record --off-cpu -p "$PID" -o piece --switch-output=0.2s sleep 0.7
	for INPUT in piece.*; do
		assert_equal "$(perf script -i "$INPUT" -F tid,event -G | tr -d ' ' | uniq)" "${PID}offcpu-time:"
	done
}

@test "without the privilege, it says what is needed" {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 2 ] || skip "needs perf_event_paranoid of 2 or more"
	chmod a+rwx .
	run as_user perf record --off-cpu -o perf.data touch ran
	assert_failure
	assert_output_matches '--off-cpu needs root, CAP_PERFMON, or kernel.perf_event_paranoid of 1 or less'
	[ ! -e ran ]
}

@test "options that leave no way to time a wait are refused" {
	for option in --overwrite --no-time; do
		run perf record --off-cpu $option true
		assert_failure
		assert_output_contains "--off-cpu does not work with"
	done
}

@test "--latency divides each sample by the threads that ran, as the switch records give them" {
	perf record --latency -e cpu-clock -o perf.data "$(program waiter.c -O0)" stages
	perf script --show-switch-events --show-task-events -F tid,period,ip,sym | awk '
		/PERF_RECORD_SWITCH +OUT|PERF_RECORD_EXIT/ { delete running[$1]; next }
		/PERF_RECORD_SWITCH +IN/ { running[$1] = 1; next }
		/PERF_RECORD/ { next }
		{ running[$1] = 1; n = 0; for (tid in running) n++; wall[$NF] += $2 / n; all_wall += $2 / n; cpu[$NF] += $2; all_cpu += $2 }
		END { for (name in wall) if (name ~ /^(alone|together)$/) printf "%.2f%% %.2f%% [.] %s\n", 100 * wall[name] / all_wall, 100 * cpu[name] / all_cpu, name }' | sort >expected
	perf report --stdio --latency -s sym >text
	assert_file_matches text '^# +Latency +Overhead +Symbol'
	grep -E ' (alone|together)$' text | awk '{ $1 = $1; print }' | sort >actual
	assert_same_file actual expected

	run perf report --stdio --latency -s parallelism,sym -S alone,together
	assert_output_matches '% +1 +\[\.\] alone'
	refute_output_matches '% +[02-9] +\[\.\] alone'
	assert_equal "$(perf report -q -F samples --parallelism 1 | tr -d ' ')" \
		"$(perf report -q -F samples,parallelism | awk '$2 == 1 { print $1 }')"
}

@test "--latency needs switch records" {
	perf record -o perf.data "$(program two-loops.c)" 20
	for option in --latency '-s parallelism' '--parallelism 1' '-F latency,sym'; do
		# shellcheck disable=SC2086 # an option and its value
		run perf report --stdio $option
		assert_failure
		assert_output_contains 'Record with --latency'
	done
}

# blockers [OPTION...]: "FUNCTION KIND NANOSECONDS" for the rows of the waits.
blockers() {
	perf report --no-children -g none -F period,wait,sym -t $'\t' "$@" | sed -n '/offcpu-time/,$p' |
		awk -F '\t' '/^[0-9]/ { print substr($3, 5), $2, $1 }'
}

# assert_blockers LIST [OPTION...]: the planted functions that always block, each with its longest kind of blocking.
assert_blockers() {
	assert_equal "$(blockers "${@:2}" | awk '$1 ~ /(^|::)in_|^task::/ && $1 !~ /in_(fsync|queue)/ && $(NF - 1) != "CPU" &&
		!seen[$1]++ { print $1, $(NF - 1) }' | sed 's/^blockers_rust:://' | sort | paste -sd ,)" "$1"
}

C_BLOCKERS='in_condition condition,in_join condition,in_mutex lock,in_pipe network/pipe,in_poll network/pipe'
C_BLOCKERS+=',in_semaphore condition,in_sleep sleep,in_socket network/pipe'

@test "a wait's row is the program's function that blocked, with the kind of wait" {
	perf record -q --off-cpu "$(program blockers.c -O2 -fomit-frame-pointer)" >truth
	assert_blockers "$C_BLOCKERS"
	blockers >rows
	cat truth rows
	for name in in_mutex in_pipe in_socket in_condition; do
		assert_near "$(awk -v name=$name '$1 == name && $2 != "CPU" { print $3 }' rows)" "$(sed -n "s/^$name //p" truth)"
	done
	assert_near "$(sed -n 's/^in_queue CPU //p' rows)" "$(awk '/^in_queue/ { sum += $2 } END { printf "%.0f", sum }' truth)"

	# By default the blockers come first, and only the waits have the column.
	perf report >text
	assert_equal "$(grep -c '^# Children .* Wait ' text)" 1
	sed -n '/offcpu-time/,$p' text >waits
	awk '/^ +[0-9.]+% / { print $2 + 0 }' waits | sort -c -g -r
	assert_file_matches waits '^ +[0-9.]+% +[0-9.]+% +blockers +lock +blockers +\[\.\] in_mutex$'
	assert_equal "$(perf report -q -g none -s wait | awk 'NF { print $NF }' | grep -vE 'disk|other' | sort | paste -sd ' ')" \
		'CPU condition lock network/pipe running sleep'
	run perf diff -s wait,sym perf.data perf.data
	assert_output_matches ' lock +\[\.\] in_mutex$'
	run perf annotate --stdio --source-only in_pipe
	assert_output_matches '100\.00 .*BLOCKER\(in_pipe'

	# Without the kernel's names, libc's tell all that they can.
	echo 'ffffffff00000000 T _stext' >kallsyms
	assert_blockers "${C_BLOCKERS/in_pipe network\/pipe/in_pipe other}" --kallsyms kallsyms
}

@test "the wait for a disk is told apart" {
	perf record -q --off-cpu "$(program blockers.c -O2 -fomit-frame-pointer)" >truth
	(($(waits_in in_fsync | cut -d ' ' -f 1))) || skip "needs a file system whose fsync waits"
	blockers | grep ^in_fsync >rows
	assert_file_matches rows '^in_fsync disk '
	refute_file_matches rows '^in_fsync (network|sleep|condition)'
}

@test "blockers are found past a static libc, and past one without symbols" {
	perf record -q --off-cpu "$(program blockers.c -O2 -static)" >truth
	assert_blockers "$C_BLOCKERS"

	workload=$(program blockers.c -O2)
	perf record -q -N --off-cpu "$workload" >truth
	rm -rf ~/.debug
	cat /proc/kallsyms >kallsyms
	for file in "$workload" $(ldd "$workload" | grep -oE '/[^ ]+'); do
		install -D "$file" "root$(realpath "$file")"
	done
	assert_blockers "$C_BLOCKERS" --symfs root --kallsyms kallsyms
}

@test "blockers are found past C++'s and Rust's libraries" {
	for level in -O0 -O2; do
		perf record -q --off-cpu "$(program blockers-cxx.cc $level)"
		assert_blockers 'core::in_mutex lock,in_condition condition,in_future condition,in_sleep sleep,task::operator() lock'
	done
	require_command rustc
	perf record -q --off-cpu "$(program blockers_rust.rs -O)"
	assert_blockers 'in_channel condition,in_mutex lock,in_sleep sleep,in_socket network/pipe'
}

@test "the browser names blockers, and sorts anew by the kind of wait" {
	perf record -q --off-cpu "$(program blockers.c -O2 -fomit-frame-pointer)" >truth
	on_terminal 'perf report -s sym'
	see "event 'cpu-clock'|event 'cycles"
	press Tab
	see '^\+ +[0-9.]+% +[1-9][0-9.]*% +\[\.\] in_mutex'
	press s C-u wait Enter
	see '^\+ +[0-9.]+% +[0-9.]+% +network/pipe'
}

@test "blockers are found past Python's interpreter and its library" {
	local python=$PERF_DEV_CACHE/python-3.13
	[ -e "$python/complete" ] || skip "needs Python 3.13, which scripts/fetch-conda gets with micromamba"
	cat >blockers.py <<-EOF
		import os, queue, threading, time
		held, jobs = threading.Lock(), queue.Queue()
		def in_lock(): held.acquire()
		def in_get(): jobs.get()
		def in_sleep(): time.sleep(0.2)
		with held:
		    for run in in_lock, in_get: threading.Thread(target=run).start()
		    in_sleep()
		jobs.put(1)
		print(os.getpid())
	EOF
	pid=$(perf record -q --off-cpu "$python/bin/python3" -X perf blockers.py)
	for view in mixed language; do
		assert_equal "$(blockers --frames $view | sed -E 's/^py::([^:]*):[^ ]*/\1/' | awk '/^in_/ && $2 != "CPU" && !seen[$1]++ {
			print $1, $2 }' | sort | paste -sd ,)" 'in_get condition,in_lock lock,in_sleep sleep'
	done
	rm -f "/tmp/perf-$pid.map"
}
