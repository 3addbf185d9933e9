# shellcheck shell=dash
# A record's size has 16 bits, and the kernel lets it wrap when it adds the interrupt's registers.
# program: stacks stacks.c -O2 -fomit-frame-pointer -fno-optimize-sibling-calls

# assert_whole_stacks FUNCTION LEAST
assert_whole_stacks() {
	perf script --no-inline -F ip,sym >frames
	assert_between "$(grep -c " $1$" frames)" "$2" 100000
	assert_between "$(grep -c ' _start$' frames)" "$2" 100000
}

# Under emulation a copy is slow, and at a high rate would use up the time of the program.
test_stack_copies_beside_interrupt_registers() {
	for fields in -I '-I --no-unwind' '-I -d -W -R --phys-data --sample-cpu'; do
		# shellcheck disable=SC2086 # a list of options
		perf record -q -e cpu-clock -F 100 --call-graph dwarf $fields stacks plain 800
		assert_whole_stacks leaf 20
	done
	perf record -q -e '{cpu-clock,cs,faults}:S' -i -F 100 --call-graph dwarf,65528 -I stacks plain 800
	assert_whole_stacks leaf 20
}

test_stack_copies_beside_registers_and_a_tracepoints_payload() {
	mount_tracefs
	perf record -q -e syscalls:sys_enter_getppid --call-graph dwarf -I stacks tour
	assert_whole_stacks tour 1
}
