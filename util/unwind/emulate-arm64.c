/* What arm64 instructions do to the stack and to the registers that a caller relies on. */
#include "util/unwind/emulation.h"

enum {
	IP0 = 16,
	IP1 = 17,
	SP = 31,
	PC = 32
};

static u32 field(u32 word, unsigned int first, unsigned int width)
{
	return word >> first & ((1u << width) - 1);
}

static s64 signed_field(u32 word, unsigned int first, unsigned int width)
{
	return (s64)(field(word, first, width) ^ BIT(width - 1)) - (s64)BIT(width - 1);
}

/* As data, register 31 is zero and not the stack pointer. */
static void transfer(struct emulation *run, bool is_load, u32 number, struct symbolic_value address)
{
	if (number == SP)
		return;
	if (is_load)
		run->registers[number] = emulation__load(run, address);
	else
		emulation__store(run, address, run->registers[number]);
}

static void transfer_pair(struct emulation *run, u32 word)
{
	const bool is_vector = field(word, 26, 1), is_load = field(word, 22, 1);
	const u32 size_code = field(word, 30, 2), mode = field(word, 23, 2);
	const s64 size = is_vector ? 4 << size_code : size_code == 2 ? 8 : 4;
	struct symbolic_value *base = &run->registers[field(word, 5, 5)];
	const struct symbolic_value moved = term__plus(*base, signed_field(word, 15, 7) * size);
	const struct symbolic_value address = size != 8 ? (struct symbolic_value){ 0 } : mode == 1 ? *base : moved;

	if (mode & 1)
		*base = moved;
	if (is_vector)
		return;
	transfer(run, is_load, field(word, 0, 5), address);
	transfer(run, is_load, field(word, 10, 5), term__plus(address, 8));
}

static void transfer_one(struct emulation *run, u32 word)
{
	struct symbolic_value *base = &run->registers[field(word, 5, 5)];
	struct symbolic_value address = { 0 };

	if (field(word, 24, 1)) {
		address = term__plus(*base, field(word, 10, 12) * 8);
	} else if (!field(word, 21, 1)) {
		const struct symbolic_value moved = term__plus(*base, signed_field(word, 12, 9));

		address = field(word, 10, 2) == 1 ? *base : moved;
		if (field(word, 10, 1))
			*base = moved;
	}

	/* Not for vectors and prefetches. */
	if (!field(word, 26, 1) && (field(word, 30, 2) != 3 || !field(word, 23, 1)))
		transfer(run, field(word, 22, 2), field(word, 0, 5),
		         field(word, 30, 2) == 3 ? address : (struct symbolic_value){ 0 });
}

/* Any integer operation does. For most, register 31 is zero; for `and` and an extended add or sub it is sp. */
static bool writes_destination(u32 word)
{
	if (field(word, 0, 5) == SP)
		return (word & 0x3fe00000) == 0x0b200000 || (word & 0x7f800000) == 0x12000000;
	return (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
}

static void move_data(struct emulation *run, u32 word)
{
	const u32 destination = field(word, 0, 5);

	if ((word & 0x3a000000) == 0x28000000) {
		transfer_pair(run, word);
	} else if ((word & 0x3a000000) == 0x38000000) {
		transfer_one(run, word);
	} else if ((word & 0xbf800000) == 0x91000000) { /* add or sub of an immediate */
		const s64 amount = (s64)field(word, 10, 12) << (field(word, 22, 1) * 12);

		run->registers[destination] =
			term__plus(run->registers[field(word, 5, 5)], field(word, 30, 1) ? -amount : amount);
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0 && destination != SP && field(word, 16, 5) != SP) { /* mov */
		run->registers[destination] = run->registers[field(word, 16, 5)];
	} else if (writes_destination(word)) {
		run->registers[destination] = (struct symbolic_value){ 0 };
	}
}

/* A PLT's header pushes x16 and the link register for the dynamic loader, shortly before its jump. */
static bool is_plt_header_jump(const struct elf_file *image, u64 jump)
{
	const u32 push = 0xa9bf7bf0;

	return code_matches(image, jump - 16, &push, sizeof(push));
}

static bool is_call(u32 word)
{
	return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;
}

static enum flow execute(struct emulation *run, u64 *target)
{
	const u64 start = run->offset;
	struct cursor code = code_at(run->image, start);
	const u32 word = cursor__u32(&code);

	run->offset += sizeof(word);
	if (!field(word, 16, 16) || (word & 0xffe0001f) == 0xd4200000) /* udf, brk */
		return FLOW_LOST;
	if (is_call(word))
		return FLOW_CALL;
	if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) /* ret, retaa, retab */
		return FLOW_RETURN;
	if ((word & 0xfe000000) == 0xd6000000) { /* br: through x16 or x17 it is a tail call */
		if (run->is_generated || (field(word, 5, 5) != IP0 && field(word, 5, 5) != IP1))
			return FLOW_LOST;
		if (is_plt_header_jump(run->image, start))
			run->registers[SP] = term__plus(run->registers[SP], 16);
		return FLOW_RETURN;
	}
	if ((word & 0xfc000000) == 0x14000000) {
		*target = start + (u64)signed_field(word, 0, 26) * 4;
		return FLOW_JUMP;
	}
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) { /* b.cond, cbz, tbz */
		*target = start + (u64)signed_field(word, 5, (word & 0x7e000000) == 0x36000000 ? 14 : 19) * 4;
		return FLOW_BRANCH;
	}
	move_data(run, word);
	return FLOW_NEXT;
}

static u32 word_before(const struct elf_file *image, u64 offset)
{
	struct cursor code = code_at(image, offset - 4);

	return offset % 4 ? 0 : cursor__u32(&code);
}

static bool ends_with_indirect_call(const struct elf_file *image, u64 offset)
{
	return (word_before(image, offset) & 0xfefff000) == 0xd63f0000;
}

static u64 called_address(const struct elf_file *image, u64 offset, u64 address)
{
	const u32 word = word_before(image, offset);

	return (word & 0xfc000000) == 0x94000000 ? address - 4 + (u64)signed_field(word, 0, 26) * 4 : 0;
}

/* Shortly after clone's `svc #0`, and followed by `mov x8, #93; svc #0`, which ends the thread. */
static bool starts_thread(const struct elf_file *image, u64 offset)
{
	static const u32 leave[] = { 0xd2800ba8, 0xd4000001 };
	const struct cursor before = elf_file__bytes(image, offset - 32, 32);

	return code_matches(image, offset, leave, sizeof(leave)) && !before.failed &&
	       memmem(before.at, 32, &leave[1], sizeof(u32));
}

/* `mov x8, #139; svc #0`, which the vDSO gives no CFI. A siginfo_t and a ucontext_t are on top of the stack. */
static bool signal_return_row(const struct elf_file *image, u64 offset, struct cfi_row *row)
{
	static const u32 code[] = { 0xd2801168, 0xd4000001 };
	const s32 first_register_at = 128 + 184;

	if (!code_matches(image, offset, code, sizeof(code)) && !code_matches(image, offset - 4, code, sizeof(code)))
		return false;
	*row = (struct cfi_row){
		.cfa = { .kind = CFI_IS_REGISTER, .source = SP, .offset = first_register_at },
		.count = PC + 1,
		.return_register = PC,
		.is_signal_frame = true,
	};
	for (u32 number = 0; number <= PC; number++)
		row->rules[number] =
			(struct cfi_rule){ .number = (u8)number, .kind = CFI_AT_OFFSET, .offset = (s32)number * 8 };
	return true;
}

const struct instruction_set instructions_arm64 = { execute, ends_with_indirect_call, called_address, starts_thread,
	                                            signal_return_row };
