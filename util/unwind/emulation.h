/*
 * Runs machine code on symbols, not numbers: each register is known, if at all, in terms of the registers and the
 * stack at the start. The instruction sets' decoders drive it.
 */
#pragma once

#include "util/dwarf/cfi.h"

enum term_kind {
	TERM_UNKNOWN,
	TERM_SUM,    /* the first value of the register `base`, plus `offset` */
	TERM_LOADED, /* the word that was at that address at the start */
};

struct symbolic_value {
	u8 kind, base;
	s32 offset;
};

struct emulation {
	const struct unwind_abi *abi;
	const struct elf_file *image;
	u64 offset;         /* of the next instruction */
	u32 calls;          /* that this path has passed */
	bool is_generated;  /* so it has no PLT or GOT */
	bool popped_record; /* from where the frame pointer pointed at the start */
	struct symbolic_value sp_at_call;
	struct symbolic_value registers[CFI_REGISTERS];
	u32 store_count;
	struct {
		struct symbolic_value address, value;
	} stores[24];
};

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_BRANCH, /* to the target, or on */
	FLOW_JUMP,
	FLOW_RETURN, /* the return address is in its register, and the stack pointer is the caller's */
	FLOW_LOST,
};

static inline struct symbolic_value term__plus(struct symbolic_value term, s64 addend)
{
	return term.kind == (addend ? TERM_SUM : term.kind) &&
	                       !__builtin_add_overflow(term.offset, addend, &term.offset)
	               ? term
	               : (struct symbolic_value){ 0 };
}

struct symbolic_value emulation__load(const struct emulation *run, struct symbolic_value address);
void emulation__store(struct emulation *run, struct symbolic_value address, struct symbolic_value value);

/* The image's bytes from `offset` on. */
static inline struct cursor code_at(const struct elf_file *image, u64 offset)
{
	struct cursor code = cursor__over(image->bytes, image->size, false);

	cursor__take(&code, offset);
	return code;
}

static inline bool code_matches(const struct elf_file *image, u64 offset, const void *bytes, size_t size)
{
	struct cursor code = code_at(image, offset);
	const void *found = cursor__take(&code, size);

	return found && !memcmp(found, bytes, size);
}

struct instruction_set {
	/* Runs one instruction and moves past it. */
	enum flow (*execute)(struct emulation *run, u64 *target);
	bool (*is_after_indirect_call)(const struct elf_file *image, u64 offset);

	/* The address that the call before `offset` names, or zero. */
	u64 (*called_address)(const struct elf_file *image, u64 offset, u64 address);

	/* Whether a new thread makes its first call just before `offset`. */
	bool (*starts_thread)(const struct elf_file *image, u64 offset);

	/* Optional: recognizes code that no call leads to, such as the return from a signal handler. */
	bool (*special_row)(const struct elf_file *image, u64 offset, struct cfi_row *row);
};

extern const struct instruction_set instructions_x86_64, instructions_i386, instructions_arm64;
