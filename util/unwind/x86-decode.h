/* Splits an x86 instruction into its parts, without knowing what it does. */
#pragma once

#include "util/base/cursor.h"

#define X86_TWO_BYTE 0x100 /* added to the opcodes that follow 0x0f */
#define X86_OTHER 0x200    /* the three-byte opcodes, and those with a VEX or EVEX prefix */
#define X86_NO_BASE 0xff

/* Registers have their numbers in machine code. */
struct x86_instruction {
	u16 opcode;
	bool is_full_width; /* the operands are as wide as an address */
	u8 opcode_register; /* in the opcode's low bits */
	u8 reg;             /* ModRM's: a register, or in its low three bits more of the opcode */
	bool in_memory;
	u8 rm;            /* the register; in memory the base, or X86_NO_BASE for any address but base + displacement */
	bool is_absolute; /* or relative to the instruction */
	s32 displacement;
	s64 immediate;
};

bool x86_decode(struct cursor *code, bool is_64_bit, struct x86_instruction *instruction);

/* For an instruction that is too new for a disassembler. Zero when the bytes are none. */
size_t x86_guess_length(struct cursor code, bool is_64_bit);
