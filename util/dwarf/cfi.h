/*
 * Call frame information: for one address, how to find the registers of the function's caller.
 *
 * The rules are relative to the canonical frame address (CFA), which is the caller's stack pointer.
 */
#pragma once

#include "arch/unwind.h"
#include "util/symbol/dso.h"

#define CFI_REGISTERS 33

enum cfi_kind {
	CFI_UNDEFINED,
	CFI_AT_OFFSET,     /* saved at CFA + offset */
	CFI_IS_OFFSET,     /* equal to CFA + offset */
	CFI_IS_REGISTER,   /* equal to the register `source` + offset */
	CFI_AT_EXPRESSION, /* saved where the expression says */
	CFI_IS_EXPRESSION,
};

/* It has no padding, so equal rules have equal bytes. */
struct cfi_rule {
	u8 number, kind, source;
	u8 operation_count;
	s32 offset;
	const void *operations; /* they live as long as the DSO */
};

/* A register without a rule keeps its value. A compiler relies on that only where the callee really preserves it. */
struct cfi_row {
	struct cfi_rule cfa;
	u32 count;
	u16 return_register;
	u16 is_signal_frame;
	struct cfi_rule rules[CFI_REGISTERS];
};

static inline size_t cfi_row__size(const struct cfi_row *row)
{
	return offsetof(struct cfi_row, rules) + row->count * sizeof(row->rules[0]);
}

enum cfi_source {
	CFI_IN_IMAGE,      /* .eh_frame, then .debug_frame */
	CFI_IN_DEBUG_FILE, /* .debug_frame; the file is searched for on first use */
};

/* By link-time address. Takes a lock and about a microsecond, so callers cache the result. */
bool cfi__find_row(struct dso *dso, enum cfi_source source, u64 address, const struct unwind_abi *abi,
                   struct cfi_row *row);

/* In a bare .eh_frame that lies at `section_address`. Nothing is kept, so a row with an expression is not found. */
bool cfi__find_row_in(struct cursor section, u64 section_address, u64 address, const struct unwind_abi *abi,
                      struct cfi_row *row);

/* The address of the image's .eh_frame_hdr, from its program headers. */
bool cfi__search_table(struct dso *dso, u64 *address);

/* The registers of one frame, and the copy of the stack: all that an expression can read. */
struct cfi_state {
	u64 values[CFI_REGISTERS];
	u64 known; /* a bit for each register */
	const u8 *stack;
	u64 stack_start, stack_size;
	u8 word_size;
	u16 vg; /* the register ARM64_VG, or zero */
};

static inline bool cfi_state__read(const struct cfi_state *state, u64 address, u64 *word)
{
	const u64 at = address - state->stack_start;

	if (at >= state->stack_size || state->stack_size - at < state->word_size)
		return false;
	*word = state->word_size == sizeof(u64) ? load_u64(state->stack + at) : load_u32(state->stack + at);
	return true;
}

enum cfi_outcome {
	CFI_DONE,
	CFI_OUTSIDE_COPY,
	CFI_FAILED,
};

/* Runs a rule's DWARF expression, for a bounded number of steps. */
enum cfi_outcome cfi_rule__evaluate(const struct cfi_rule *rule, const struct cfi_state *state, u64 cfa, u64 *result);
