/* One walk over one sample: what the back ends share. */
#pragma once

#include "util/unwind/steps.h"
#include "util/unwind/unwinder.h"

struct walk {
	const struct unwind_abi *abi;
	const struct sample *sample;
	const struct maps *maps;
	bool is_in_exec;
	struct map_cache *map_cache;
	struct step_cache *steps;
	const struct runtime_code *runtime;
	u64 code_mask; /* clears a return address's pointer authentication code */

	/* The current frame. Its stack pointer's value is at least a lower bound, even when it is not known. */
	struct cfi_state state;
	u64 pc;
	bool is_exact;
	const struct step *resumed;     /* of a frame from which the walk goes on, though it has just ended */
	struct stack_piece other_stack; /* changes places with the state's at each switch */
	bool skipped_c_frames;

	struct chain_entry *next, *end; /* room for the chain */
};

/* Fails when the chain is full. */
static inline bool walk__add_frame(struct walk *walk, u64 pc, bool is_exact)
{
	if (unlikely(walk->next == walk->end))
		return false;
	*walk->next++ =
		(struct chain_entry){ pc, PERF_RECORD_MISC_USER, !is_exact,
		                      (u32)(walk->state.values[walk->abi->stack_pointer] - walk->state.stack_start) };
	return true;
}

static inline const struct step *walk__new_step(struct walk *walk, const struct map *map, u64 pc, bool is_exact)
{
	/* A stack can be executable, but nothing calls from there. */
	if (!is_exact && (map->is_data || pc - walk->state.stack_start < walk->state.stack_size))
		return NULL;

	const struct step *step = step_cache__add(walk->steps, map->dso, map__offset(map, pc), is_exact);

	return step && step->kind != STEP_NO_CALLER ? step : NULL;
}

/* NULL when no code is mapped there, or it is not exact and no call could have left it. */
static inline __attribute__((always_inline)) const struct step *walk__step_at(struct walk *walk, u64 pc, bool is_exact)
{
	const struct map *map = map_cache__find(walk->map_cache, walk->maps, pc);

	if (unlikely(!map || is_context_marker(pc)))
		return NULL;

	const struct step *step = step_cache__find(walk->steps, map->dso, map__offset(map, pc), is_exact);

	if (unlikely(!step))
		return walk__new_step(walk, map, pc, is_exact);
	return likely(step->kind != STEP_NO_CALLER) ? step : NULL;
}

/* Adds the callers of the sampled frame, whose step is `first`. */
enum unwind_end walk__run(struct walk *walk, const struct step *first);

/* Whether it is a return address, and not in a missing file. Any in generated code is taken to be. */
bool walk__follows_call(struct walk *walk, u64 pc);

/* For a STEP_GENERATED or STEP_NO_FILE: what the JIT's records and the code itself say. NULL if it is no JIT's. */
const struct step *walk__generated_step(struct walk *walk, u64 pc, bool is_exact);

/* For a STEP_UNKNOWN: the step to a return address on the stack that is proven to be the frame's, or NULL. */
const struct step *walk__search_caller(struct walk *walk);

/* Whether the frame pointer leads to a return address, and no other lies on the way. */
bool walk__is_at_record(struct walk *walk);

/* Moves to the caller by the frame pointer, if that can be trusted in code of this kind. */
enum cfi_outcome walk__follow_frame_pointer(struct walk *walk, const struct step *step);

/* The current frame's return address lies past the copy: adds what the kernel's chain proves of the rest. */
enum unwind_end walk__join_kernel_chain(struct walk *walk, const struct step *step);

u32 walk__find_in_kernel_chain(const struct walk *walk, u64 record);

/* Adds the callers of the Go code at `pc` from the kernel's chain, in which `index` is the first. Zero is none. */
enum unwind_end walk__follow_go_chain(struct walk *walk, const struct step *step, u64 pc, u32 index);

/* The current frame is Go's, and its frame pointer leads out of the copy to what may be another stack. */
enum unwind_end walk__follow_go_switch(struct walk *walk, const struct step *step);

/* Ends a walk in Go code whose callers are not in the copy. */
enum unwind_end walk__leave_go_stack(struct walk *walk, const struct step *step);

/* Goes over to the other stack, if the frame pointer is in that. */
bool walk__switch_stacks(struct walk *walk);

/* Where the kernel's chain has led on from `callers`, the stack has ended for another reason than the switch. */
static inline enum unwind_end walk__end_at_switch(const struct walk *walk, const struct chain_entry *callers,
                                                  enum unwind_end end)
{
	return end == UNWIND_OUT_OF_STACK && walk->next == callers ? UNWIND_OTHER_STACK : end;
}
