#include "util/unwind/x86-decode.h"

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8
#define VZERO 0x77

/*
 * What follows each opcode, sixteen to a line.
 *   .  nothing   m  ModRM   b  a byte   w  two bytes   z  two or four bytes   B, Z  ModRM, then b or z
 *   v  an operand of full size   a  an address   p  it is a prefix   x  not decoded
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpx"
				     "mmmmbzpxmmmmbzpx"
				     "................"
				     "................"
				     "xxxmppppzZbBxxxx"
				     "bbbbbbbbbbbbbbbb"
				     "BZxBmmmmmmmmmmmm"
				     "..........x....."
				     "aaaa....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.xxBZx.xxxbxx"
				     "mmmmxxx.mmmmmmmm"
				     "bbbbxxxxzzxbxxxx"
				     "pxppx.mm..xx..mm";
static const char two_byte_forms[] = "xmxxx.xxxxxxxmxx"
				     "mmmmmmmmmmmmmmmm"
				     "xxxxxxxxmmmmmmmm"
				     "x.xx.xxxxxxxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.xxxxmmmm"
				     "zzzzzzzzzzzzzzzz"
				     "mmmmmmmmmmmmmmmm"
				     "xx.mBmxxxxxmBmmm"
				     "mmxmxxmmmxBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmx";

static s64 read_signed(struct cursor *code, size_t size)
{
	switch (size) {
	case 1:
		return (int8_t)cursor__u8(code);
	case 2:
		return (int16_t)cursor__u16(code);
	case 4:
		return (s32)cursor__u32(code);
	case 8:
		return (s64)cursor__u64(code);
	default:
		return 0;
	}
}

static void read_modrm(struct cursor *code, u8 rex, struct x86_instruction *instruction)
{
	const u8 modrm = cursor__u8(code), mode = modrm >> 6;
	bool is_indexed = false;
	u8 base = modrm & 7;

	instruction->reg = (modrm >> 3 & 7) | (rex & REX_R ? 8 : 0);
	instruction->in_memory = mode != 3;
	if (instruction->in_memory && base == 4) {
		const u8 sib = cursor__u8(code);

		base = sib & 7;
		is_indexed = (sib >> 3 & 7) != 4 || (rex & REX_X);
	}

	const bool has_no_base = mode == 0 && base == 5;

	instruction->is_absolute = has_no_base && !is_indexed;
	instruction->rm = has_no_base || is_indexed ? X86_NO_BASE : base | (rex & REX_B ? 8 : 0);
	instruction->displacement = (s32)read_signed(code, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

/* Maps 1, 2 and 3 are the opcodes after 0x0f, 0x0f 0x38 and 0x0f 0x3a. Maps 5 and 6 hold AVX512-FP16. */
static char form_in_map(u8 map, u8 opcode)
{
	if (map == 1)
		return opcode == VZERO ? '.' : two_byte_forms[opcode] == 'B' ? 'B' : 'm';
	return map == 2 || map == 5 || map == 6 ? 'm' : map == 3 ? 'B' : 'x';
}

/* Returns the form of the operands. */
static char read_opcode(struct cursor *code, u8 first, struct x86_instruction *instruction)
{
	instruction->opcode = X86_OTHER;
	if (first == 0xc5 || first == 0xc4 || first == 0x62) {
		const u8 payload = cursor__u8(code);

		cursor__take(code, first == 0xc5 ? 0 : first == 0xc4 ? 1 : 2);
		return form_in_map(first == 0xc5 ? 1 : payload & 7, cursor__u8(code));
	}
	if (first != 0x0f) {
		instruction->opcode = first;
		return one_byte_forms[first];
	}

	const u8 second = cursor__u8(code);

	if (second == 0x38 || second == 0x3a)
		return form_in_map(second == 0x38 ? 2 : 3, cursor__u8(code));
	instruction->opcode = X86_TWO_BYTE + second;
	return two_byte_forms[second];
}

/* With `guess`, a two-byte opcode that is not decoded has a ModRM byte, as all recent additions do. */
static bool decode(struct cursor *code, bool is_64_bit, bool guess, struct x86_instruction *instruction)
{
	u8 byte = cursor__u8(code), rex = 0;
	bool is_16_bit = false;

	for (int count = 0; one_byte_forms[byte] == 'p' && count < 14; count++) {
		is_16_bit |= byte == 0x66;
		byte = cursor__u8(code);
	}
	if (is_64_bit && (byte & 0xf0) == 0x40) {
		rex = byte;
		byte = cursor__u8(code);
	}
	is_16_bit &= !(rex & REX_W);
	*instruction = (struct x86_instruction){ .is_full_width = is_64_bit ? rex & REX_W : !is_16_bit };

	char form = read_opcode(code, byte, instruction);
	size_t size = 0;

	if (guess && form == 'x' && (instruction->opcode & X86_TWO_BYTE))
		form = 'm';
	instruction->opcode_register = (instruction->opcode & 7) | (rex & REX_B ? 8 : 0);
	if (form == 'm' || form == 'B' || form == 'Z')
		read_modrm(code, rex, instruction);

	/* Of this group, only `test` has an immediate. */
	if ((instruction->opcode == 0xf6 || instruction->opcode == 0xf7) && (instruction->reg & 7) < 2)
		form = instruction->opcode == 0xf6 ? 'B' : 'Z';
	if (form == 'b' || form == 'B')
		size = 1;
	else if ((form == 'v' && (rex & REX_W)) || (form == 'a' && is_64_bit))
		size = 8;
	else if (form == 'z' || form == 'Z' || form == 'v' || form == 'a' || form == 'w')
		size = form == 'w' || (is_16_bit && form != 'a') ? 2 : 4;
	instruction->immediate = read_signed(code, size);
	return form != 'x' && form != 'p' && !code->failed;
}

bool x86_decode(struct cursor *code, bool is_64_bit, struct x86_instruction *instruction)
{
	return decode(code, is_64_bit, false, instruction);
}

size_t x86_guess_length(struct cursor code, bool is_64_bit)
{
	const u8 *start = code.at;
	struct x86_instruction instruction;

	return decode(&code, is_64_bit, true, &instruction) ? (size_t)(code.at - start) : 0;
}
