/* What a stack walker must know of a calling convention. Registers have their DWARF numbers. */
#pragma once

#include "util/base/base.h"

#define ARM64_LR 30

/* arm64's vector length in units of 8 bytes, by which the rules of SVE frames multiply. perf numbers it alike. */
#define ARM64_VG 46

struct unwind_abi {
	u16 elf_machine;
	u8 word_size;

	const u8 *perf_numbers; /* for each register, its bit in sample_regs_user */
	u8 register_count;
	u8 pc_perf_number;

	u8 stack_pointer, frame_pointer, return_address;
	u64 callee_saved;

	/* A call leaves its return address in a register, which may be signed before it is stored. */
	bool has_link_register;
};

extern const struct unwind_abi unwind_abi_x86_64, unwind_abi_i386, unwind_abi_arm64;
