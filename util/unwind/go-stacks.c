/* Walks from one of a Go program's stacks to the other. */
#include "util/symbol/go-table.h"
#include "util/unwind/walk.h"

#define CALL_OPCODE 0xe8
#define CALL_SIZE 5

/* Since Go 1.21, C calls Go through a function with a second record, which holds no return address. */
static bool has_two_records(struct walk *walk, u64 pc)
{
	const struct map *map = map_cache__find(walk->map_cache, walk->maps, pc);
	struct go_function function;
	u64 address;

	return go_find_function(map->dso, map__offset(map, pc), &function, &address) &&
	       !strcmp(function.name, "crosscall2");
}

/* Zero unless a direct call is at that address. */
static u64 call_target(struct cursor code, u64 address)
{
	return cursor__u8(&code) == CALL_OPCODE ? address + CALL_SIZE + (u64)(s64)(s32)cursor__u32(&code) : 0;
}

/*
 * The chain skips the caller of a function without a record: a leaf or, before Go 1.21, one that switches stacks. That
 * caller is what the call before `next` went to. Gives a return address in it, or zero; `is_proven` if it calls the one
 * at `pc`.
 */
static u64 find_skipped_caller(struct walk *walk, u64 pc, u64 next, bool *is_proven)
{
	const struct map *map = map_cache__find(walk->map_cache, walk->maps, next);
	const struct pclntab *table = dso__go_table(map->dso);
	struct go_function callee, caller;
	u64 address, found = 0;

	*is_proven = false;
	if (!table || !dso__address_of(map->dso, map__offset(map, next), &address))
		return 0;

	const u64 bias = next - address, call = address - CALL_SIZE;
	const u64 target = call_target(go_code_at(map->dso->image, call, CALL_SIZE), call);

	if (!pclntab__find(table, pc - bias, &callee) || !pclntab__find(table, target, &caller) ||
	    caller.start != target || target == callee.start)
		return 0;

	struct cursor code = go_code_at(map->dso->image, caller.start, caller.room);

	/* Of several calls none is known to be the one, so the function's first line stands for them. */
	for (u64 at = caller.start; cursor__left(&code); at++, code.at++) {
		if (*code.at == CALL_OPCODE && call_target(code, at) == callee.start)
			found = found ? caller.start + 1 : at + CALL_SIZE;
	}
	*is_proven = found;
	return (found ?: caller.start + 1) + bias;
}

/* Fails when the chain is not to be believed from `next` on. */
static bool add_skipped_caller(struct walk *walk, const struct step *step, u64 pc, u64 next)
{
	bool is_proven;
	const u64 caller = find_skipped_caller(walk, pc, next, &is_proven);

	/* A parked goroutine may be running again, on another thread. */
	if (step->go_role == GO_MCALL && (step->has_record ? caller : !is_proven))
		return false;
	return !caller || walk__add_frame(walk, caller, false);
}

enum unwind_end walk__follow_go_chain(struct walk *walk, const struct step *step, u64 pc, u32 index)
{
	const struct sample *sample = walk->sample;
	struct chain_entry *root = NULL;

	for (;; index++) {
		if (step->go_role >= GO_MCALL && !root)
			root = walk->next;
		if (!index || index >= sample->chain_length || !(step->has_record || step->go_role))
			break;

		const u64 next = sample->chain[index];
		const struct step *caller = walk__step_at(walk, next, step->is_signal_frame);

		if (!caller && sample->chain[index - 1] == pc && has_two_records(walk, pc))
			continue;
		if (!caller || (caller->kind == STEP_NO_FILE && !step->is_signal_frame) ||
		    ((!step->has_record || step->go_role == GO_MCALL) && !add_skipped_caller(walk, step, pc, next)) ||
		    !walk__add_frame(walk, next, step->is_signal_frame))
			break;
		if (caller->kind == STEP_OUTERMOST)
			return UNWIND_WHOLE;
		step = caller;
		pc = next;
	}
	walk->next = root ?: walk->next;
	return root ? UNWIND_WHOLE : UNWIND_OUT_OF_STACK;
}

static enum unwind_end resume_at(struct walk *walk, u64 pc, u64 sp)
{
	const struct step *step = walk__step_at(walk, pc, false);

	if (!step || !walk__follows_call(walk, pc) || sp <= walk->state.values[walk->abi->stack_pointer])
		return UNWIND_STUCK;
	if (!walk__add_frame(walk, pc, false))
		return UNWIND_OUT_OF_STACK;
	walk->pc = pc;
	walk->is_exact = false;
	walk->state.values[walk->abi->stack_pointer] = sp;
	walk->resumed = step;
	return UNWIND_STUCK;
}

/* cgocallback has a second frame, on the goroutine's stack, which returns to the Go code that called C. */
static enum unwind_end skip_c_frames(struct walk *walk, const struct step *step)
{
	const u64 sp = walk->state.values[walk->abi->stack_pointer] + (u64)step->row->cfa.offset;
	u64 pc;

	if (!cfi_state__read(&walk->state, sp - sizeof(u64), &pc))
		return UNWIND_OUT_OF_STACK;

	walk->skipped_c_frames = true;

	/* Before Go 1.21 it is the first byte of a function. */
	return resume_at(walk, walk__follows_call(walk, pc) ? pc : pc + 1, sp);
}

bool walk__switch_stacks(struct walk *walk)
{
	struct cfi_state *state = &walk->state;
	const struct stack_piece other = walk->other_stack;
	const u64 record = state->values[walk->abi->frame_pointer];

	if (!(state->known & BIT(walk->abi->frame_pointer)) || record - other.start >= other.size ||
	    record - state->stack_start < state->stack_size)
		return false;
	walk->other_stack = (struct stack_piece){ state->stack_start, state->stack, (u32)state->stack_size };
	state->stack = other.bytes;
	state->stack_size = other.size;
	state->stack_start = state->values[walk->abi->stack_pointer] = other.start;
	return true;
}

enum unwind_end walk__leave_go_stack(struct walk *walk, const struct step *step)
{
	struct cfi_state *state = &walk->state;
	struct chain_entry *callers = walk->next;
	u64 *frame_pointer = &state->values[walk->abi->frame_pointer], next;
	const u64 record = state->known & BIT(walk->abi->frame_pointer) ? *frame_pointer : 0;
	const bool returns = step->go_role == GO_SWITCH || step->go_role == GO_CALLBACK;

	/* The record is on the other stack, or there was no need to switch. */
	if (((returns && walk__switch_stacks(walk)) || step->go_role == GO_SWITCH) &&
	    cfi_state__read(state, record + sizeof(u64), &next) && walk__follows_call(walk, next) &&
	    cfi_state__read(state, record, frame_pointer))
		return step->has_record || add_skipped_caller(walk, step, walk->pc, next)
		               ? resume_at(walk, next, record + 2 * sizeof(u64))
		               : UNWIND_OUT_OF_STACK;

	const enum unwind_end end =
		walk__follow_go_chain(walk, step, walk->pc, record ? walk__find_in_kernel_chain(walk, record) : 0);

	if (end == UNWIND_WHOLE || step->go_role != GO_CALLBACK)
		return returns ? walk__end_at_switch(walk, callers, end) : end;
	walk->next = callers;
	return skip_c_frames(walk, step);
}
