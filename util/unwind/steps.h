/* How to get from the code at an address to its caller: one thread's cache of the answers. */
#pragma once

#include "util/dwarf/cfi.h"
#include "util/machine/maps.h"
#include "util/unwind/go.h"

enum step_kind {
	STEP_CFI,
	STEP_INFERRED,  /* code without CFI, whose row was read from its instructions */
	STEP_GENERATED, /* a JIT's code, which without a row is taken to keep a frame pointer */
	STEP_UNKNOWN,   /* other code without CFI, which may keep one */
	STEP_NO_FILE,
	STEP_OUTERMOST,
	STEP_NO_CALLER, /* no call leaves this address on a stack */
};

struct step {
	u8 kind;
	u8 go_role;
	bool is_signal_frame;
	bool returns_by_link; /* the return address is still in the link register */

	/* The function has a frame record: the caller's frame pointer, then the return address, at this CFA offset. */
	bool has_record;
	s32 record_offset;

	/*
	 * The usual row in a form that needs one bounds check: the CFA is a register plus an offset, and the return
	 * address and other registers lie in the `depth` bytes below it. `depth` is zero for any other row.
	 */
	u8 cfa_register, slot_count;
	u16 depth, return_slot;
	s32 cfa_offset;
	u64 kept;     /* every register but the return address's */
	u64 restored; /* a bit for each register of `slots`, and for the stack pointer */
	struct step_slot {
		u16 number, at; /* `at` counts from CFA - depth, as return_slot does */
	} slots[12];

	const struct cfi_row *row;
};

/* A zeroed one with an ABI is empty. */
struct step_cache {
	const struct unwind_abi *abi;
	struct hashmap by_place, by_row;
	struct arena arena;

	/* Of running processes' generated code, by address and pid, for one period of the samples' time. */
	struct hashmap generated;
	u64 generated_period;
};

static inline const struct step *step_cache__find(const struct step_cache *cache, const struct dso *dso, u64 offset,
                                                  bool is_exact)
{
	return hashmap__get(&cache->by_place, offset, (uintptr_t)dso | is_exact).pointer;
}

/* NULL when the DSO holds no code. An address that is not exact is a return address. */
const struct step *step_cache__add(struct step_cache *cache, struct dso *dso, u64 offset, bool is_exact);
const struct step *step_cache__of_row(struct step_cache *cache, const struct cfi_row *row, enum step_kind kind);

/* For an exact address: what the instructions say, whatever the CFI does. NULL when they do not tell. */
const struct step *step_cache__infer(struct step_cache *cache, struct dso *dso, u64 offset);

/* The same for any address, by the way to it from the `start` of its function. */
const struct step *step_cache__infer_from(struct step_cache *cache, struct dso *dso, u64 start, u64 offset);
void step_cache__free(struct step_cache *cache);
