#include "util/unwind/branches.h"

#include <elf.h>

#include "util/unwind/x86-decode.h"

#define X86_CALL 0xe8
#define X86_CALL_SIZE 5
#define X86_INT3 0xcc
#define X86_NOTRACK 0x3e

static s64 signed_field(u32 word, int lowest, int bits)
{
	return (s32)(word << (32 - lowest - bits)) >> (32 - bits);
}

/* Zero for any other instruction. */
static u64 arm64_call_target(u32 word, u64 address)
{
	return (word & 0xfc000000) == 0x94000000 ? address + (u64)signed_field(word, 0, 26) * 4 : 0;
}

static void find_in_arm64(code_branches *branches, struct cursor code, u64 address)
{
	for (u32 before = 0; cursor__left(&code) >= sizeof(u32); address += sizeof(u32)) {
		const u32 word = cursor__u32(&code);
		const bool is_b = (word & 0xfc000000) == 0x14000000, is_tbz = (word & 0x7e000000) == 0x36000000;
		const bool is_conditional = (word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000;
		const bool follows_add = (before & 0xff000000) == 0x8b000000 && (before & 31) == (word >> 5 & 31);
		const s64 distance = is_b ? signed_field(word, 0, 26) : signed_field(word, 5, is_tbz ? 14 : 19);

		if ((word & 0xfffff000) == 0xd65f0000)
			vec_push(branches, (struct code_branch){ BRANCH_RETURN, address, 0 });
		else if ((word & 0xfefff000) == 0xd61f0000 && !follows_add)
			vec_push(branches, (struct code_branch){ BRANCH_INDIRECT, address, 0 });
		else if (is_b || is_tbz || is_conditional)
			vec_push(branches, (struct code_branch){ BRANCH_DIRECT, address, address + (u64)distance * 4 });
		else if (arm64_call_target(word, address))
			vec_push(branches,
			         (struct code_branch){ BRANCH_CALL, address + 4, arm64_call_target(word, address) });
		before = word;
	}
}

/* Leaves the opcode of one that is no branch, and that x86_decode() does not know, as X86_OTHER. */
static bool take_x86(struct cursor *code, bool is_64_bit, struct x86_instruction *instruction)
{
	const struct cursor from = *code;

	if (x86_decode(code, is_64_bit, instruction))
		return true;

	const bool is_ud2 = cursor__left(&from) >= 2 && !memcmp(from.at, "\x0f\x0b", 2);
	const size_t length = *from.at == X86_INT3 ? 1 : is_ud2 ? 2 : x86_guess_length(from, is_64_bit);

	*code = from;
	instruction->opcode = X86_OTHER;
	return length && cursor__take(code, length);
}

static bool is_x86_jump(u16 opcode)
{
	return (opcode & ~0xf) == 0x70 || (opcode & ~0xf) == X86_TWO_BYTE + 0x80 || (opcode & ~3) == 0xe0 ||
	       opcode == 0xe9 || opcode == 0xeb;
}

static bool find_in_x86(code_branches *branches, struct cursor code, u64 start, bool is_64_bit)
{
	const size_t size = cursor__left(&code);
	auto_free bool *starts_instruction = xcalloc(size, sizeof(bool));
	struct x86_instruction before = { 0 }, now;

	for (; cursor__left(&code); before = now) {
		const u64 address = start + size - cursor__left(&code);
		const u8 first = *code.at;

		starts_instruction[address - start] = true;
		if (!take_x86(&code, is_64_bit, &now))
			return false;

		const u64 next = start + size - cursor__left(&code);
		const bool follows_add =
			before.opcode == 0x01 && !before.in_memory && !now.in_memory && before.rm == now.rm;

		if (now.opcode == 0xc2 || now.opcode == 0xc3)
			vec_push(branches, (struct code_branch){ BRANCH_RETURN, address, 0 });
		else if (now.opcode == 0xff && (now.reg & 7) == 4 && first != X86_NOTRACK && !follows_add)
			vec_push(branches, (struct code_branch){ BRANCH_INDIRECT, address, 0 });
		else if (is_x86_jump(now.opcode))
			vec_push(branches, (struct code_branch){ BRANCH_DIRECT, address, next + (u64)now.immediate });
		else if (now.opcode == X86_CALL)
			vec_push(branches, (struct code_branch){ BRANCH_CALL, next, next + (u64)now.immediate });
	}
	vec_for_each(branch, branches) {
		const u64 offset = branch->target - start;

		/* The C library jumps over a lock prefix while it has one thread. */
		if (branch->kind == BRANCH_DIRECT && offset < size && !starts_instruction[offset] &&
		    !(starts_instruction[offset - 1] && (code.at - size)[offset - 1] == 0xf0))
			return false;
	}
	return true;
}

bool code_branches__find(code_branches *branches, struct cursor code, u64 start, const struct unwind_abi *abi)
{
	if (!cursor__left(&code))
		return false;
	if (abi->elf_machine != EM_AARCH64)
		return find_in_x86(branches, code, start, abi->elf_machine == EM_X86_64);
	find_in_arm64(branches, code, start);
	return true;
}

void find_possible_calls(u64_vec *addresses, struct cursor code, u64 start, u64 target, const struct unwind_abi *abi)
{
	const bool is_arm64 = abi->elf_machine == EM_AARCH64;

	for (size_t at = 0; at + X86_CALL_SIZE <= cursor__left(&code); at += is_arm64 ? sizeof(u32) : 1) {
		if (is_arm64 ? arm64_call_target(load_u32(code.at + at), start + at) == target
		             : code.at[at] == X86_CALL &&
		                       start + at + X86_CALL_SIZE + (u64)(s32)load_u32(code.at + at + 1) == target)
			vec_push(addresses, start + at);
	}
}
