/* Constant facts about processors. Every table is built on every host, and chosen by the recording. */
#pragma once

#include "arch/unwind.h"

struct arch {
	const char *name;

	/* By perf's register number, as in sample_regs_user; NULL for numbers that cannot be sampled. */
	const char *const *register_names;
	unsigned int register_count;
	u64 unwind_registers;          /* those that --call-graph dwarf samples */
	u64 optional_unwind_registers; /* and these, where the CPU and the event's PMU have them */
	u64 frame_pointer_registers;   /* those that complete a frame-pointer chain */

	/* For 64-bit and for 32-bit tasks; NULL where we cannot walk their stacks. */
	const struct unwind_abi *unwind_abi, *unwind_abi_32;

	/* Hardware breakpoints: BIT(length) for each length that can be watched, and whether reads can be alone. */
	u32 watch_lengths;
	bool watches_reads_alone;
	u32 instruction_breakpoint_length;
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* By the name that uname gives. NULL means this machine's. Returns NULL for an architecture that we do not know. */
const struct arch *arch__find(const char *machine);

const char *arch__register_name(const struct arch *arch, unsigned int number);
