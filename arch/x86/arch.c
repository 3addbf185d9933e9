#include "arch/arch.h"

/* As asm/perf_regs.h numbers them. A 64-bit kernel does not sample DS, ES, FS or GS. */
static const char *const names_64[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",  "FLAGS", "CS",  "SS",
	NULL, NULL, NULL, NULL, "R8", "R9", "R10", "R11", "R12", "R13",   "R14", "R15",
};
static const char *const names_32[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS",
};

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.register_names = names_64,
	.register_count = ARRAY_SIZE(names_64),
	.unwind_registers = 0xff0fff,
	.unwind_abi = &unwind_abi_x86_64,
	.unwind_abi_32 = &unwind_abi_i386,
	.watch_lengths = BIT(1) | BIT(2) | BIT(4) | BIT(8),
	.instruction_breakpoint_length = 8,
};

const struct arch arch_i386 = {
	.name = "i386",
	.register_names = names_32,
	.register_count = ARRAY_SIZE(names_32),
	.unwind_registers = 0xffff,
	.unwind_abi_32 = &unwind_abi_i386,
	.watch_lengths = BIT(1) | BIT(2) | BIT(4),
	.instruction_breakpoint_length = 4,
};
