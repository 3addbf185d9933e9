# Names and whole stacks for code without unwind information, generated code, and code that is no file on disk.

load helpers

OPTIMIZED=(-O2 -fomit-frame-pointer -fno-optimize-sibling-calls)
CALLS='outer;inner;spin;leaf'
MAIN='_start;([^;]+;)+main;run'

setup() {
	common_setup
	require_arch x86_64
	ODD=$(program odd-code.c "${OPTIMIZED[@]}")
	RECORD=(perf record -q -e cpu-clock:u -F 1000 --call-graph dwarf -o perf.data)
}

teardown() {
	[ ! -e files ] || grep '^/tmp/perf-' files | xargs rm -f
	common_teardown
}

record() {
	"${RECORD[@]}" "$@" >>files
}

library() {
	program odd-code.c "${OPTIMIZED[@]}" -shared -fPIC "$@"
}

# Lines of samples and stack, from its outermost frame or the mark of a cut.
stacks() {
	perf script --no-inline -F ip,sym,cut -i perf.data | awk -v RS= -F '\n' '{
		line = ""
		for (i = NF; i; i--) {
			sub(/^[ \t]*[0-9a-f]+ /, "", $i)
			line = line (i == NF ? "" : ";") $i
		}
		print line
	}' >all-stacks
}

# assert_stacks PATTERN [AMONG]: many samples are in leaf(), or match AMONG, and each has exactly this stack.
assert_stacks() {
	stacks
	grep -E "${2:-(^|;)leaf\$}" all-stacks >chosen || fail "no such samples:" "$(sort all-stacks | uniq -c)"
	assert_between "$(wc -l <chosen)" 30 100000
	assert_equal "$(grep -Ev "^$1\$" chosen | sort | uniq -c)" ""
}

# record_running ARGUMENT...: of a process that has set itself up and goes on.
record_running() {
	background "$ODD" "$@" forever >ready
	wait_until test -s ready
	record -p "$PID" -- let_run "$PID" 200
	kill "$PID"
	rm ready
}

@test "a word that is no return address is no frame, though unwind information points at it" {
	local kind
	echo text >data
	for kind in function middle data; do
		record "$ODD" lie $kind data
		assert_stacks "\[cut stack\];liar;$CALLS"
	done
	record "$(program odd-code.c "${OPTIMIZED[@]}" -z execstack)" lie stack data
	assert_stacks "\[cut stack\];liar;$CALLS"
}

@test "musl's stacks are whole from its entry point and its thread start" {
	require_command musl-gcc
	local name='[^;]+' linking odd
	for linking in -static -pie; do
		odd=$(COMPILER=musl-gcc program odd-code.c "${OPTIMIZED[@]}" -fno-asynchronous-unwind-tables -g0 $linking)
		record "$odd" plain
		assert_stacks "_start;$name;main;run;$CALLS"
		record "$odd" thread
		assert_stacks "$name;$name;thread;$CALLS"
		record "$odd" exit
		assert_stacks "_start;$name;main;run;exit;$name;handler;never_returns;$CALLS"

		strip -K leaf -o stripped "$odd"
		objcopy -R .note.gnu.build-id stripped
		record ./stripped plain
		assert_stacks "(\[unknown\];|$name;){7}leaf"
		refute_file_matches chosen 'cut stack'
	done
}

@test "stacks go on through generated code without a frame pointer" {
	record "$ODD" thin map
	assert_stacks "$MAIN;call_generated;generated;$CALLS"
	record "$ODD" framed dump
	assert_stacks "$MAIN;call_generated;generated;$CALLS"
	record --no-unwind "$ODD" thin map
	assert_stacks "$MAIN;call_generated;generated;$CALLS"
}

@test "a jitdump's unwinding record leads where the instructions do not" {
	record "$ODD" opaque dump
	assert_stacks "$MAIN;call_generated;generated;$CALLS"
	record "$ODD" opaque map
	assert_stacks "\[cut stack\];generated;$CALLS"
}

@test "a jitdump names code in a mapped file, and stacks go on through it" {
	record "$ODD" mapped
	assert_stacks "$MAIN;call_generated;generated;$CALLS"
}

@test "Python's trampolines, with a perf map and with a jitdump" {
	local python=$PERF_DEV_CACHE/python-3.13 option pid
	[ -e "$python/complete" ] || skip "needs Python 3.13, which scripts/fetch-conda gets with micromamba"
	cat >calls.py <<-'END'
		import os, time
		def leaf():
		    start = time.process_time()
		    while time.process_time() - start < 0.3:
		        sum(range(10000))
		def outer():
		    leaf()
		print(os.getpid())
		outer()
	END
	for option in perf perf_jit; do
		pid=$("${RECORD[@]}" --no-runtimes "$python/bin/python3" -X $option calls.py)
		rm -f "/tmp/perf-$pid.map" "/tmp/jit-$pid.dump"
		assert_stacks '[^[].*;py::<module>[^;]*;.*;py::outer[^;]*;.*;py::leaf.*' 'py::leaf[^;]*;'
	done
}

@test "a program that moves its code to other memory keeps its names and stacks" {
	local how
	for how in move move-to-memfd; do
		record "$ODD" $how plain
		assert_stacks "$MAIN;$CALLS"
	done
}

@test "code that was moved before perf attached, in a program and in a library" {
	record_running move
	assert_stacks "$MAIN;$CALLS"
	record_running load "$(library -fuse-ld=lld -Wl,--build-id=none)" move
	assert_stacks "$MAIN;(load;)?run;$CALLS"
}

@test "a library that moves its code while it is recorded" {
	background "${RECORD[@]}" "$ODD" load "$(library)" move forever >ready
	wait_until eval "stacks 2>/dev/null; [ \$(grep -c leaf all-stacks) -gt 50 ]"
	kill -INT "$PID"
	wait "$PID" || true
	assert_stacks "$MAIN;(load;)?run;$CALLS"
}

@test "generated code in the place of an unloaded library does not get its names" {
	record "$ODD" reused "$(library)"
	perf script -G -F ip,sym,dso -i perf.data >frames
	assert_between "$(grep -c 'unknown.*/tmp/perf-' frames)" 30 100000
	assert_between "$(grep -c ' run ' frames)" 0 2
}

@test "node --use-largepages=on" {
	require_command node
	record node --use-largepages=on -e 'while (process.cpuUsage().user < 400000) JSON.parse("[" + "1.5,".repeat(1000) + "1]")'
	perf script --show-mmap-events -F ip -G -i perf.data | grep -qE 'MMAP2.*000000?\(0x[0-9a-f]*00000\).* r-xp //anon' ||
		skip "needs a node and a kernel that move code to huge pages"
	assert_stacks '_start;.*node::Start.*' 'JsonParser'
}

@test "programs and libraries that run from memory, with and without a build id, for an ordinary user" {
	local id how
	for id in sha1 none; do
		cp "$(program odd-code.c "${OPTIMIZED[@]}" -Wl,--build-id=$id)" odd
		for how in exec-memfd load-memfd load-deleted; do
			if [ $how = exec-memfd ]; then cp odd code; else cp "$(library -Wl,--build-id=$id)" code; fi
			rm -f perf.data all-stacks
			background as_user "${RECORD[@]}" ./odd $how code forever >ready
			wait_until eval "[ \$(perf script -f -G -F ip -i perf.data 2>/dev/null | wc -l) -gt 80 ]"
			kill -INT "$PID"
			wait "$PID" || true
			rm -f code
			chown "$(id -u)" perf.data
			assert_stacks "$MAIN;((load;)?run;)?$CALLS"
		done
	done
}

@test "a stack page that was never used is named as the cause of a cut, and soon cuts no more" {
	# shellcheck disable=SC2016 # for the inner shell. A running perf would read the page.
	record --no-unwind sh -c 'kill -STOP $PPID; $0 buffer; kill -CONT $PPID' "$ODD"
	assert_stacks "\[cut stack\];reader;$CALLS"
	run perf flame -i perf.data -o x.folded
	assert_output_contains "a stack page that was never used"

	rm perf.data
	background "${RECORD[@]}" "$ODD" buffer forever >ready
	wait_until eval "stacks 2>/dev/null; [ \$(grep -cE '^[^[].*;reader;$CALLS' all-stacks) -gt 50 ]"
}

@test "a sample in exec has no user stack to lack" {
	require_root
	perf record -q -e cpu-clock:k -F 10000 --call-graph dwarf -o perf.data sh -c 'seq 100 | xargs -n 1 env true'
	stacks
	grep 'setup_arg_pages\|begin_new_exec;.*exit_mmap\|elf_load\|elf_map' all-stacks >chosen || skip "needs the kernel's symbols"
	assert_between "$(grep -c 'cut stack' chosen)" 0 $(($(wc -l <chosen) / 10))
}
