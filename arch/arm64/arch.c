#include "arch/arch.h"

/* As asm/perf_regs.h numbers them. */
static const char *const names[] = {
	"x0",  "x1",
	"x2",  "x3",
	"x4",  "x5",
	"x6",  "x7",
	"x8",  "x9",
	"x10", "x11",
	"x12", "x13",
	"x14", "x15",
	"x16", "x17",
	"x18", "x19",
	"x20", "x21",
	"x22", "x23",
	"x24", "x25",
	"x26", "x27",
	"x28", "x29",
	"lr",  "sp",
	"pc",  [ARM64_VG] = "vg",
};

const struct arch arch_arm64 = {
	.name = "arm64",
	.register_names = names,
	.register_count = ARRAY_SIZE(names),
	.unwind_registers = BIT(33) - 1,
	.optional_unwind_registers = BIT(ARM64_VG),
	.frame_pointer_registers = BIT(ARM64_LR),
	.unwind_abi = &unwind_abi_arm64,
	.watch_lengths = BIT(1) | BIT(2) | BIT(4) | BIT(8),
	.watches_reads_alone = true,
	.instruction_breakpoint_length = 4,
};
