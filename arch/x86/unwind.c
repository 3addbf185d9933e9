#include "arch/unwind.h"

#include <elf.h>

enum {
	AX,
	BX,
	CX,
	DX,
	SI,
	DI,
	BP,
	SP,
	IP,
	R8 = 16,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15
};

static const u8 perf_numbers_64[] = { AX, DX, CX, BX, SI, DI, BP, SP, R8, R9, R10, R11, R12, R13, R14, R15, IP };
static const u8 perf_numbers_32[] = { AX, CX, DX, BX, SP, BP, SI, DI, IP };

const struct unwind_abi unwind_abi_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.perf_numbers = perf_numbers_64,
	.register_count = ARRAY_SIZE(perf_numbers_64),
	.pc_perf_number = IP,
	.stack_pointer = 7,
	.frame_pointer = 6,
	.return_address = 16,
	.callee_saved = BIT(3) | BIT(6) | BIT(12) | BIT(13) | BIT(14) | BIT(15),
};

const struct unwind_abi unwind_abi_i386 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.perf_numbers = perf_numbers_32,
	.register_count = ARRAY_SIZE(perf_numbers_32),
	.pc_perf_number = IP,
	.stack_pointer = 4,
	.frame_pointer = 5,
	.return_address = 8,
	.callee_saved = BIT(3) | BIT(5) | BIT(6) | BIT(7),
};
