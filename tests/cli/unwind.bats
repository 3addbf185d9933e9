# Walking user stacks. tests/unit/test-unwind.c checks every single instruction of a program.

load helpers

OPTIMIZED=(-O2 -fomit-frame-pointer -fno-optimize-sibling-calls)

# The C library's frames have names only when its debug file is installed.
LIBC='([^;]+;)+'
MAIN="_start;${LIBC}main"

# dump [RECORD-OPTION...] PROGRAM...: raw stack dumps in perf.data.
dump() {
	perf record -q -e cpu-clock -F 1000 --call-graph dwarf,65528 --no-unwind -o perf.data "$@" >/dev/null
}

# stacks [SCRIPT-OPTION...]: a line for each sample, with its user functions from the outermost one on.
stacks() {
	perf script --no-inline -F ip,sym -i perf.data "$@" | awk -v RS= -F '\n' '{
		line = ""
		for (i = NF; i; i--) {
			split($i, words, " ")
			if (length(words[1]) < 16) {
				sub(/^[ \t]*[0-9a-f]+ /, "", $i)
				line = line (line == "" ? "" : ";") $i
			}
		}
		print line
	}'
}

# assert_callers FUNCTION PATTERN [SCRIPT-OPTION...]: many samples are in or below the function, all with these callers.
assert_callers() {
	stacks "${@:3}" | grep -E "(^|;)$1(;|\$)" >below || true
	assert_between "$(wc -l <below)" 30 100000
	assert_equal "$(grep -Ev "^$2;$1(;|\$)" below | sort | uniq -c)" ""
}

# The percentage of stacks that begin at an entry point. A stripped program's has no name, so the C library's counts.
whole_share() {
	stacks | awk '/^([^;]*;__libc_start_main|_start|_dl_start_user|_*clone3?)/ { whole++ }
		END { print 100 * whole / NR }'
}

# Frame for frame. Where there is no CFI libunwind guesses, so a few stacks may differ.
assert_agrees_with_libunwind() {
	local walker
	for walker in builtin libunwind; do
		perf script --no-inline -F tid,ip,dso -i perf.data --unwinder=$walker |
			awk -v RS= '{ $1 = $1; print }' >$walker
	done
	assert_between "$(wc -l <builtin)" 50 100000
	assert_equal "$(wc -l <libunwind)" "$(wc -l <builtin)"
	assert_between "$(paste builtin libunwind | awk -F '\t' '$1 == $2 { same++ } END { print 100 * same / NR }')" 97 100
}

@test "a term that sizes an event's stacks turns them on" {
	# At a write, since a timer also hits leaf() before it has a frame, where frame pointers skip its caller.
	perf record -q -e mem:sink:w/max-stack=3,period=1000/u "$(program stacks.c -O0)" plain 1
	assert_callers leaf "inner;spin"
	perf record -q -e cpu-clock/stack-size=4096/u "$(program stacks.c "${OPTIMIZED[@]}")" plain 100
	assert_callers leaf "$MAIN;outer;inner;spin"
	perf record -q -e cpu-clock/max-stack=3,call-graph=no/ true
	run perf evlist -v
	refute_output_contains CALLCHAIN
}

@test "optimized code without frame pointers has its known stack, with either walker" {
	dump "$(program stacks.c "${OPTIMIZED[@]}")" plain 150
	assert_callers leaf "$MAIN;outer;inner;spin"
	assert_callers leaf "$MAIN;outer;inner;spin" --unwinder=libunwind
}

@test "stacks that are unwound while recording are the same" {
	local shape
	for shape in "plain outer;inner" "signal take_signal;interrupted;[^;]+;handler" "realigned realigned;with_alloca"; do
		perf record -q -e cpu-clock -F 1000 --call-graph dwarf -o perf.data \
			"$(program stacks.c "${OPTIMIZED[@]}")" "${shape% *}" 150
		assert_callers leaf "$MAIN;${shape#* };spin"
	done
}

@test "30 KB of stack is walked to the entry point" {
	dump "$(program stacks.c "${OPTIMIZED[@]}")" deep 150
	assert_callers leaf "$MAIN(;recurse){30};spin"
}

@test "a short copy gives the inner frames and no others" {
	dump --call-graph dwarf,4096 "$(program stacks.c "${OPTIMIZED[@]}")" deep 150
	assert_callers leaf "recurse(;recurse){3,4};spin"
}

@test "the kernel's frame-pointer chain continues a stack past the copy" {
	perf record -q -e cpu-clock -F 1000 --call-graph dwarf,4096 -o perf.data "$(program stacks.c -O0)" deep 150
	assert_callers leaf "${LIBC}main(;recurse){30};spin"
}

@test "the kernel's chain is not used in code without frame pointers" {
	perf record -q -e cpu-clock -F 1000 --call-graph dwarf,4096 -o perf.data \
		"$(program stacks.c "${OPTIMIZED[@]}")" deep 150
	assert_callers leaf "recurse(;recurse){3,4};spin"
}

@test "realigned stacks and alloca" {
	dump "$(program stacks.c "${OPTIMIZED[@]}")" realigned 150
	assert_callers leaf "$MAIN;realigned;with_alloca;spin"
	assert_agrees_with_libunwind
}

@test "a signal handler's stack goes on into the interrupted code" {
	dump "$(program stacks.c "${OPTIMIZED[@]}")" signal 150
	assert_callers leaf "$MAIN;take_signal;interrupted;[^;]+;handler;spin"
	assert_agrees_with_libunwind
}

@test "a handler on its own stack ends at the interrupted function" {
	dump "$(program stacks.c "${OPTIMIZED[@]}")" altstack 150
	assert_callers leaf "interrupted;[^;]+;handler;spin"
}

@test "the vDSO and system calls" {
	dump "$(program stacks.c "${OPTIMIZED[@]}")" vdso 150
	assert_callers read_clock "$MAIN"
	assert_between "$(whole_share)" 97 100
	assert_agrees_with_libunwind
	dump "$(program stacks.c "${OPTIMIZED[@]}")" syscall 150
	assert_callers enter_kernel "$MAIN"
}

@test "a thread's stack ends at clone" {
	dump "$(program stacks.c "${OPTIMIZED[@]}")" thread 150
	assert_callers leaf "[^;]+;[^;]+;thread;outer;inner;spin"
}

@test "a 32-bit program, with its own vDSO and both kinds of signal frame" {
	require_arch x86_64
	local binary shape
	binary=$(program stacks.c -m32 "${OPTIMIZED[@]}") && "$binary" plain 0 || skip "needs to build and run 32-bit programs"
	for shape in signal siginfo; do
		dump "$binary" $shape 150
		assert_callers leaf "$MAIN;take_signal;interrupted;[^;]+;handler;spin"
	done
	dump "$binary" vdso 150
	assert_callers read_clock "$MAIN"
	assert_between "$(whole_share)" 95 100
	perf record -q -e cpu-clock -F 1000 --call-graph dwarf -o perf.data "$binary" syscall 150
	assert_callers enter_kernel "$MAIN"
	assert_between "$(whole_share)" 95 100
}

# Without CFI the realigned frame cannot be passed, so these show that .debug_frame was read.
@test ".debug_frame alone, in the program or compressed in its debug file" {
	local compression
	cp "$(program stacks.c "${OPTIMIZED[@]}" -fno-asynchronous-unwind-tables -fno-unwind-tables)" stacks
	dump ./stacks realigned 150
	assert_callers leaf "$MAIN;realigned;with_alloca;spin"
	for compression in zlib zlib-gnu zstd; do
		objcopy --only-keep-debug --compress-debug-sections=$compression stacks $compression.debug ||
			skip "needs an objcopy with $compression"
		objcopy --strip-debug --add-gnu-debuglink=$compression.debug stacks $compression
		rm -rf ~/.debug
		dump ./$compression realigned 100
		assert_callers leaf "$MAIN;realigned;with_alloca;spin"
	done
}

@test "a static program without .eh_frame_hdr" {
	dump "$(program stacks.c "${OPTIMIZED[@]}" -static -Wl,--no-eh-frame-hdr)" signal 150
	assert_callers leaf "$MAIN;take_signal;interrupted;[^;]+;handler;spin"
}

@test "a missing program gives its sampled frame and no guess" {
	cp "$(program stacks.c)" stacks
	dump ./stacks plain 100
	rm -rf stacks ~/.debug
	run --separate-stderr perf script -F ip,dso -i perf.data
	assert_between "$(grep -c '/stacks)' <<<"$output")" 30 1000
	assert_equal "$(grep -A 1 '/stacks)' <<<"$output" | grep -c libc)" 0
}

@test "g++ has whole stacks, as libunwind finds them" {
	dump -F 500 g++ -O1 -S -o /dev/null "$PROGRAMS/thread-pool.cc"
	assert_between "$(whole_share)" 97 100
	assert_agrees_with_libunwind
}

@test "python3 has whole stacks, as libunwind finds them" {
	require_command /usr/bin/python3
	dump /usr/bin/python3 -c 'import json, re, time, zlib
while time.process_time() < 0.4:
    text = json.dumps([{"key": [i] * 5} for i in range(100)])
    json.loads(text), re.findall(r"\d+", text), zlib.compress(text.encode())'
	assert_between "$(whole_share)" 98 100
	assert_agrees_with_libunwind
}

@test "threaded C++ agrees with libunwind, at any number of jobs" {
	dump "$(program thread-pool.cc "${OPTIMIZED[@]}")"
	assert_agrees_with_libunwind
	stacks --jobs 1 >one
	stacks --jobs 3 >three
	assert_same_file three one
}

@test "frame pointers lead through node's generated code" {
	require_command node
	dump node "$PROGRAMS/hot-script.js"
	perf script -F ip,dso -i perf.data | awk -v RS= '/perf-[0-9]+\.map/ { all++; whole += /libc\.so[^\n]*\n[^\n]*$/ }
		END { print all, 100 * whole / all }' >shares
	read -r samples share <shares
	assert_between "$samples" 50 100000
	assert_between "$share" 90 100
}

@test "upstream's raw dumps read as upstream reads them" {
	require_peer 7.2
	peer 7.2 record -q -e cpu-clock:u -F 1000 --call-graph dwarf -o perf.data \
		"$(program stacks.c "${OPTIMIZED[@]}")" realigned 150 >/dev/null

	# Some runs of upstream stop in the C library, so the frames up to main() are compared.
	peer 7.2 script --no-inline -F ip,sym,dso -i perf.data | sed -n '/ leaf /,/ main /p' >theirs
	perf script --no-inline -F ip,sym,dso -i perf.data | sed -n '/ leaf /,/ main /p' >ours
	assert_same_file ours theirs
}

@test "an unknown walker is refused" {
	run perf script --unwinder=libdw
	assert_failure
	assert_output_contains "must be builtin or libunwind"
}
