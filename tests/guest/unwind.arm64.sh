# shellcheck shell=dash
# program: stacks stacks.c -O2 -fomit-frame-pointer -fno-optimize-sibling-calls
# program: stacks-signed stacks.c -O0 -mbranch-protection=standard
# program: stacks-bare stacks.c -O2 -g0 -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables -fno-unwind-tables
# program: stacks-framed stacks.c -O2 -fno-optimize-sibling-calls
# program: scalable scalable.c -O2 -march=armv8.2-a+sve -fomit-frame-pointer

MAIN='_start;[^;]+;[^;]+;main'

# record FILE [OPTION...] PROGRAM SHAPE
record() {
	perf record -q -e cpu-clock -F 2000 --call-graph dwarf -o "$@" 50
}

# assert_callers FILE FUNCTION PATTERN [SCRIPT-OPTION]: as in tests/cli/unwind.bats.
assert_callers() {
	perf script --no-inline -F ip,sym -i "$1" ${4:+"$4"} | awk '
		NF && length($1) < 16 { line = $2 (line == "" ? "" : ";") line }
		!NF && line != "" { print line; line = "" }' >all
	grep -E "(^|;)$2(;|\$)" all >below || true
	assert_between "$(wc -l <below)" "$(($(wc -l <all) * 3 / 4))" 100000
	assert_between "$(wc -l <below)" 30 100000
	assert_equal "$(grep -Ev "^$3;$2(;|\$)" below | sort | uniq -c)" ""
}

test_a_leaf_function_has_its_known_stack() {
	record unwound.data stacks plain
	assert_callers unwound.data leaf "$MAIN;outer;inner;spin"
	record raw.data --call-graph dwarf,4096 --no-unwind stacks plain
	assert_callers raw.data leaf "$MAIN;outer;inner;spin"
	assert_callers raw.data leaf "$MAIN;outer;inner;spin" --unwinder=libunwind
	hand_back unwound.data raw.data
}

test_signal_frames_threads_and_odd_frames() {
	record perf.data stacks signal
	assert_callers perf.data leaf "$MAIN;take_signal;interrupted;[^;]+;handler;spin"
	record perf.data stacks realigned
	assert_callers perf.data leaf "$MAIN;realigned;with_alloca;spin"
	record perf.data stacks thread
	assert_callers perf.data leaf "[^;]+;[^;]+;thread;outer;inner;spin"
}

test_the_vdso_and_plt_stubs_have_no_cfi() {
	record perf.data stacks vdso
	assert_callers perf.data read_clock "$MAIN"
	assert_between "$(grep -cv '^_start' all)" 0 5
}

test_code_without_cfi() {
	record perf.data stacks-bare plain
	assert_callers perf.data leaf "$MAIN;outer;inner;spin"
}

test_the_kernels_chain_continues_a_stack_with_signing_instructions() {
	record perf.data --call-graph dwarf,4096 stacks-signed deep
	assert_callers perf.data leaf "$MAIN(;recurse){30};spin"
}

test_a_frame_pointer_chain_has_a_frameless_leafs_caller() {
	perf record -q -e cpu-clock -F 2000 --call-graph fp -o framed.data stacks-framed plain 50
	assert_callers framed.data leaf "$MAIN;outer;inner;spin"
	hand_back framed.data
	run perf report --header-only -i framed.data
	refute_output_contains 'process memory'
	perf record -q -e cpu-clock -F 2000 --call-graph fp --user-regs -o registers.data stacks-framed plain 50
	perf inject --convert-callchain -i registers.data -o perf.data
	assert_callers perf.data leaf "$MAIN;outer;inner;spin"

	# The register is of no use in a function with a frame, and adds nothing there.
	perf record -q -e cpu-clock -F 2000 --call-graph fp -o perf.data stacks-signed vdso 50
	assert_callers perf.data read_clock "$MAIN"
	assert_equal "$(perf script -F ip,sym,uregs -G | grep ' read_clock ' | grep -v 'lr:0x0 *$')" ""
	assert_equal "$(grep -E '(^|;)([^;[]+);\2(;|$)' all)" ""

	perf record -q --off-cpu --call-graph fp -o perf.data stacks-framed plain 50
	assert_callers perf.data leaf "$MAIN;outer;inner;spin"
}

# The kernel samples the vector length for hardware events only. Programs rarely change it.
test_frames_with_scalable_vectors() {
	record perf.data scalable
	assert_callers perf.data leaf "$MAIN;with_vector"
	perf record -q -e cycles -c 500000 --call-graph dwarf -o perf.data scalable 50 16
	assert_callers perf.data leaf "$MAIN;with_vector"
	perf record -q -e cycles -c 500000 --call-graph dwarf,4096 --no-unwind -o perf.data scalable 50 16
	assert_callers perf.data leaf "$MAIN;with_vector"
	run perf script -F uregs
	assert_output_contains ' vg:0x2'
}

# The sampled address is the program counter, in both sets of registers.
test_register_sampling() {
	perf record -q -e cpu-clock:u --user-regs=pc,sp -Ipc -o perf.data stacks plain 20
	perf script -F ip,uregs,iregs -i perf.data >registers
	assert_between "$(grep -c ' sp:0xffff' registers)" 20 100000
	assert_equal "$(awk 'gsub(" pc:0x" $1, "") != 2' registers)" ""
}
