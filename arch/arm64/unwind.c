#include "arch/unwind.h"

#include <elf.h>

/* perf and DWARF agree: x0 to x30, sp, pc. */
static const u8 perf_numbers[] = {
	0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
};

const struct unwind_abi unwind_abi_arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.perf_numbers = perf_numbers,
	.register_count = ARRAY_SIZE(perf_numbers),
	.pc_perf_number = 32,
	.stack_pointer = 31,
	.frame_pointer = 29,
	.return_address = 30,
	.callee_saved = BIT(30) - BIT(19),
	.has_link_register = true,
};
