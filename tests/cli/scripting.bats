#!/usr/bin/env bats
# script -s and -g: Python scripts written for upstream get the same values.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

UPSTREAM_CORE=$PERF_DEV_CACHE/peer-7.2/usr/lib/perf-core
UPSTREAM_SCRIPTS=$UPSTREAM_CORE/scripts/python

setup_file() {
	common_setup
	perf record -q -e page-faults:u -c 1 -d --call-graph fp -o faults.data "$(program known-counts.c)" touch=3000
	with_tracefs perf record -q -g --switch-events -o trace.data \
		-e syscalls:sys_enter_close,raw_syscalls:sys_enter,raw_syscalls:sys_exit,sched:sched_switch,sched:sched_process_exec \
		"$(program known-counts.c)" close=50 sleep=20 2>/dev/null || rm -f trace.data
}

setup() {
	require_command python3
	common_setup
	unset PYTHON PERF_EXEC_PATH PYTHONUNBUFFERED
	FAULTS=$BATS_FILE_TMPDIR/work/faults.data
	TRACE=$BATS_FILE_TMPDIR/work/trace.data
}

require_trace() {
	require_tracepoint syscalls:sys_enter_close
}

require_python_peer() {
	require_peer 7.2
	echo 'print("works")' >probe.py
	[ "$(peer 7.2 script -i "$FAULTS" -s probe.py 2>/dev/null)" = works ] || skip "needs upstream perf's Python"
}

# like_upstream RECORDING SCRIPT [OPTION-FOR-UPSTREAM...]
like_upstream() {
	PERF_EXEC_PATH=$UPSTREAM_CORE peer 7.2 script --no-inline -i "$1" -s "$2" "${@:3}" >theirs
	perf script --no-inline -i "$1" -s "$2" >ours
	assert_same_file ours theirs
}

# Prints every key and value, but for the frames of the loader and the kernel, where names and bounds may differ.
write_flattener() {
	cat >flatten.py <<-'E'
		def flatten(path, value):
		    if isinstance(value, dict):
		        ours = "known-counts" in value.get("dso", "known-counts")
		        for key, item in value.items():
		            if key == "attr":
		                item = item[:128]
		            if key in ("iregs", "uregs") and not item:  # 6.12 has them empty, and 7.2 not at all
		                continue
		            if ours or key not in ("sym", "sym_off", "symbol", "symoff", "dso_map_start", "dso_map_end"):
		                if not key.startswith("addr_"):
		                    flatten(f"{path}.{key}", item)
		    elif isinstance(value, (list, tuple)):
		        for index, item in enumerate(value):
		            flatten(f"{path}[{index}]", item)
		    else:
		        print(path, repr(value))
	E
}

@test "process_event gets each sample, with its address, function and callers" {
	cat >count.py <<-'E'
		pages = []
		def trace_begin(): print("begin")
		def process_event(event):
		    if event.get("symbol") == "toucher" and event["sample"]["addr"] >> 28 == 2:
		        names = [frame["sym"]["name"] for frame in event["callchain"] if "sym" in frame]
		        assert names[0] == "toucher" and event["comm"] == "known-counts", event
		        pages.append(event["sample"]["addr"])
		def trace_end(): print(len(pages), hex(pages[0]), pages == sorted(pages))
	E
	run perf script -i "$FAULTS" -s count.py
	assert_output $'begin\n3000 0x20000000 True'
	run perf script -i "$FAULTS" -s python:count.py -S toucher
	assert_output $'begin\n3000 0x20000000 True'
	echo 'def process_event(event): print(event["symbol"], event["callchain"])' >plain.py
	assert_equal "$(perf script -i "$FAULTS" -s plain.py -G -S toucher | sort -u)" 'toucher []'
}

@test "the sample dict is upstream's" {
	require_python_peer
	write_flattener
	printf 'from flatten import *\ndef process_event(event): flatten("", event)\n' >dump.py
	peer 7.2 record -q -e page-faults:u -c 20 -d -g -s -I -o small.data "$(program known-counts.c)" touch=100
	like_upstream small.data dump.py
	assert_file_matches ours "^.callchain.0..sym.name 'toucher'"
}

@test "branch stacks are upstream's" {
	require_python_peer
	require_samples
	echo 'def process_event(event): print(event["brstack"], event["brstacksym"])' >branches.py
	cp "$(find "$PERF_SAMPLES" -name branch-4.14.data)" branch.data
	# Or 7.2 gives another kernel's addresses the names of this one.
	like_upstream branch.data branches.py --kallsyms /dev/null
	assert_file_matches ours "'predicted': True"
}

@test "tracepoint handlers get their fields, and the sample dict if they take it" {
	require_trace
	cat >close.py <<-'E'
		from perf_trace_context import *
		from Core import *
		closed, failures, states = [], [], set()
		def syscalls__sys_enter_close(name, context, cpu, secs, nsecs, pid, comm, chain, nr, fd, sample):
		    assert (secs * 10**9 + nsecs, pid, cpu) == tuple(sample["sample"][key] for key in ("time", "tid", "cpu"))
		    assert (common_flags(context), common_pc(context)) == tuple(sample["raw_buf"][2:4])
		    closed.append(fd)
		def raw_syscalls__sys_exit(name, context, cpu, secs, nsecs, pid, comm, chain, id, ret):
		    failures.append(ret)
		def trace_unhandled(name, context, fields):
		    if name == "sched__sched_switch":
		        states.add(flag_str(name, "prev_state", fields["prev_state"]))
		def trace_end():
		    print(closed[-50:] == list(range(1000, 1050)), failures.count(-9), "S" in states)
	E
	run perf script -i "$TRACE" -s close.py
	assert_output 'True 50 True'
}

@test "the arguments of tracepoint, unhandled and switch handlers are upstream's" {
	require_trace
	require_python_peer
	write_flattener
	cat >dump.py <<-'E'
		import os, sys
		sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")
		from flatten import *
		from perf_trace_context import *
		def raw_syscalls__sys_enter(a, context, c, d, e, f, g, h, i, j, k):
		    flatten("enter", [a, c, d, e, f, g, h, i, j, k, common_pc(context), common_flags(context)])
		def sched__sched_switch(name, context, *rest): flatten(name, rest)
		def trace_unhandled(name, context, fields, sample): flatten(name, [fields, sample])
		def context_switch(*arguments): print(arguments)
	E
	like_upstream "$TRACE" dump.py
	assert_file_matches ours "^sched__sched_process_exec.0..filename '.*known-counts'"
}

# Upstream has only numbers, unless Python has the audit module.
without_syscall_names() {
	sed -E 's/^ *[a-z0-9_]+ +([0-9]+)$/\1/; s/(syscall:).*/\1/'
}

@test "upstream's own scripts print the same" {
	require_trace
	require_python_peer
	[ -d "$UPSTREAM_SCRIPTS" ] || skip "needs upstream perf's scripts"
	for script in syscall-counts syscall-counts-by-pid failed-syscalls-by-pid; do
		PERF_EXEC_PATH=$UPSTREAM_CORE peer 7.2 script -i "$TRACE" -s "$UPSTREAM_SCRIPTS/$script.py" |
			sed -n '/^Press/,$p' | without_syscall_names >theirs
		perf script -i "$TRACE" -s "$UPSTREAM_SCRIPTS/$script.py" | tee named | without_syscall_names >ours
		assert_same_file ours theirs
		assert_file_matches named '\bclose\b'
	done
	run perf script -i "$FAULTS" -s "$UPSTREAM_SCRIPTS/stackcollapse.py" -- --include-pid
	assert_output_matches '^known-counts-[0-9]+;.*toucher 300[0-9]$'
}

@test "the helper modules compute what they say" {
	cat >helpers.py <<-'E'
		from Core import *
		from Util import *
		from EventClass import *
		stats, tree = {}, autodict()
		for value in 4, 8, 0: add_stats(stats, "a", value)
		tree[1][2] = 3
		define_symbolic_field("e", "f"); define_symbolic_value("e", "f", 2, "two")
		print(stats["a"], tree[1][2], nsecs_str(nsecs(12, 5)), strerror(-2), trace_flag_str(9), symbol_str("e", "f", 2))
		print(create_event("n", "c", "d", "s", bytes(144) + b"\7" + bytes(31)).status)
	E
	run perf script -i "$FAULTS" -s helpers.py
	assert_output $'(0, 8, 4.0, 3) 3    12.000000005 ENOENT IRQS_OFF | HARDIRQ two\n7'
}

@test "a script can ask for the source line and the instruction" {
	require_command objdump
	cat >place.py <<-'E'
		from perf_trace_context import perf_script_context as context, perf_sample_srccode, perf_sample_insn
		def process_event(event):
		    if event["sample"]["addr"] == 0x20000000:
		        print(*perf_sample_srccode(context), " ".join("%02x" % byte for byte in perf_sample_insn(context)), sep="\n")
	E
	run perf script -i "$FAULTS" -s place.py -S toucher
	assert_equal "${lines[0]}" "$PROGRAMS/known-counts.c"
	assert_equal "${lines[2]}" "$(sed -n "${lines[1]}p" "${lines[0]}")"
	[ "$(uname -m)" != x86_64 ] ||
		objdump --disassemble=toucher --insn-width=15 "$(program known-counts.c)" | grep -P ":\t${lines[3]} *\tmov"
}

@test "stack dumps give inlined functions with their lines" {
	perf record -q -e cpu-clock:u --call-graph dwarf "$(program inlined.c)" 30000000
	cat >stacks.py <<-'E'
		def process_event(event):
		    print(*(f"{f['sym']['name']}@{f.get('sym_srcline')}" for f in event["callchain"][:3] if "sym" in f))
	E
	run perf script -s stacks.py
	assert_output_matches '^inner@inlined.c:8 middle@inlined.c:13 outer[a-z_]*@inlined.c:20$'
	run perf script -s stacks.py --no-inline
	assert_output_matches '^outer'
	refute_output_contains inner@
}

@test "a script has its arguments, its folder's modules and our stdin, but not the current folder's modules" {
	mkdir tools
	echo 'raise SystemExit("shadowed")' >pickle.py
	echo 'word = "mine"' >tools/Util.py
	echo 'import sys, Util; print(__name__, sys.argv, Util.word, input())' >tools/echo.py
	run perf script -i "$FAULTS" -s tools/echo.py first -v 'a b' <<<typed
	assert_output "__main__ ['tools/echo.py', 'first', '-v', 'a b'] mine typed"
}

@test "an exception gives its traceback and a failure, wherever it is raised" {
	for place in 'if True' 'def trace_begin()' 'def process_event(event)' 'def trace_end()'; do
		printf '%s:\n    print("before")\n    1 / 0\n' "$place" >broken.py
		run --separate-stderr perf script -i "$FAULTS" -s broken.py
		assert_status 1
		assert_output before
		assert_stderr_contains $'Traceback (most recent call last):\n  File "broken.py", line 3'
		assert_stderr_contains ZeroDivisionError
	done
	echo 'def broken(' >broken.py
	run perf script -i "$FAULTS" -s broken.py
	assert_status 1
	assert_output_contains SyntaxError
}

@test "a script's exit status is passed on, and its death or a reader that left is no success" {
	printf 'import sys\ndef process_event(event): sys.exit(7)\n' >exit.py
	run perf script -i "$FAULTS" -s exit.py
	assert_status 7
	printf 'import os\ndef process_event(event): os.kill(os.getpid(), 9)\n' >die.py
	run perf script -i "$FAULTS" -s die.py
	assert_status 1
	assert_output_contains Killed
	echo 'def process_event(event): print(event)' >print.py
	perf script -i "$FAULTS" -s print.py 2>errors | head -1 >/dev/null
	assert_equal "${PIPESTATUS[0]} $(cat errors)" '1 '
}

@test "Ctrl-C still calls trace_end" {
	cat >wait.py <<-'E'
		import time
		def process_event(event):
		    open("waiting", "w").close()
		    while True: time.sleep(0.01)
		def trace_end(): print("the end")
	E
	background perf script -i "$FAULTS" -s wait.py >output
	wait_until test -e waiting
	kill -INT -- "-$PID"
	wait "$PID" || status=$?
	assert_equal "$status $(cat output)" '130 the end'
}

@test "names that are not UTF-8 reach a script as text, also through a pipe" {
	cp "$(program known-counts.c)" $'caf\xc3\xa9\xff'
	echo 'def process_event(event): print(ascii(event["comm"]))' >comm.py
	perf record -q -e page-faults:u -c 1 -o - $'./caf\xc3\xa9\xff' touch=1 | perf script -s comm.py >output
	assert_equal "$(tail -1 output)" "'caf\\xe9\\\\xff'"
}

@test "-g python writes a script that prints every event, and keeps the old one" {
	require_trace
	echo edited >perf-script.py
	run perf script -i "$TRACE" -g python
	assert_output 'generated Python script: perf-script.py'
	assert_equal "$(cat perf-script.py.old)" edited
	run perf script -i "$TRACE" -s perf-script.py
	assert_success
	assert_output_matches '^syscalls__sys_enter_close .* known-counts +__syscall_nr=[0-9]+, fd=1049$'
	assert_output_matches '^sched__sched_switch .*prev_state=S,'
	assert_equal "$(grep -c '^[a-z_]*__' <<<"$output")" "$(perf script -i "$TRACE" -F event | wc -l)"
	run perf script -i "$FAULTS" -s perf-script.py
	assert_output_matches '^page-faults:u .*symbol=toucher'

	with_tracefs perf record -q -e sched:sched_process_exec -o - true >pipe.data
	perf script -g python -i - <pipe.data
	assert_file_matches perf-script.py '^def sched__sched_process_exec'
}

@test "what cannot be done is refused" {
	touch empty.py
	run env PYTHON=no-such-python perf script -i "$FAULTS" -s empty.py
	assert_status 1
	assert_output_contains 'cannot run no-such-python'
	run perf script -i "$FAULTS" -s absent.py
	assert_status 1
	assert_output_contains 'cannot read the script absent.py'
	echo 'perf_db_export_mode = True' >export.py
	run perf script -i "$FAULTS" -s export.py
	assert_status 1
	assert_output_contains 'no perf_db_export_mode'
	for words in '-g perl' '-s a.pl' '-s empty.py -F ip' '-s empty.py -g python' operand; do
		# shellcheck disable=SC2086 # several words
		run perf script -i "$FAULTS" $words
		assert_status 129
	done
}
