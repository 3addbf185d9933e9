/* The built-in walker's loop, and how it applies a row of call frame information. */
#include "util/unwind/walk.h"

/* Fails, and changes nothing, unless the whole frame lies in the copy and above the stack pointer. */
static inline __attribute__((always_inline)) bool apply_compact(struct walk *walk, const struct step *step,
                                                                size_t word_size)
{
	struct cfi_state *state = &walk->state;
	u64 *sp = &state->values[walk->abi->stack_pointer];
	const u64 cfa = state->values[step->cfa_register] + (u64)(s64)step->cfa_offset;
	const u64 end = cfa - state->stack_start;

	if (unlikely(!step->depth || !(state->known & BIT(step->cfa_register)) || end > state->stack_size ||
	             end < step->depth || cfa - step->depth < *sp))
		return false;

	const u8 *saved = state->stack + (end - step->depth);

	for (const struct step_slot *slot = step->slots, *last = slot + step->slot_count; slot < last; slot++)
		state->values[slot->number] = word_size == 8 ? load_u64(saved + slot->at) : load_u32(saved + slot->at);
	walk->pc = word_size == 8 ? load_u64(saved + step->return_slot) & walk->code_mask
	                          : load_u32(saved + step->return_slot);
	state->known = (state->known & step->kept) | step->restored;
	*sp = cfa;
	return true;
}

static enum cfi_outcome read_register(const struct cfi_state *state, u8 number, s64 offset, u64 *value)
{
	*value = state->values[number] + (u64)offset;
	return state->known & BIT(number) ? CFI_DONE : CFI_FAILED;
}

static enum cfi_outcome find_cfa(const struct walk *walk, const struct step *step, u64 *cfa)
{
	const struct cfi_rule *rule = &step->row->cfa;

	if (rule->kind == CFI_IS_EXPRESSION)
		return cfi_rule__evaluate(rule, &walk->state, 0, cfa);
	if (read_register(&walk->state, rule->source, rule->offset, cfa) == CFI_DONE)
		return CFI_DONE;

	/* On arm64 a frame-pointer step loses the stack pointer. This frame's record gives it back. */
	if (step->has_record && !walk->is_exact)
		return read_register(&walk->state, walk->abi->frame_pointer, -(s64)step->record_offset, cfa);
	return CFI_FAILED;
}

/*
 * Compilers do not say when an epilogue has restored a register. Its slot is then below the stack pointer or, where
 * the rule depends on a frame pointer that is itself restored, outside the frame.
 */
static bool is_already_restored(const struct walk *walk, const struct cfi_row *row, const struct cfi_rule *rule,
                                u64 slot, u64 cfa)
{
	if (!walk->is_exact || row->is_signal_frame || !(walk->abi->callee_saved & BIT(rule->number)))
		return false;

	const u64 sp = walk->state.values[walk->abi->stack_pointer];

	return rule->kind == CFI_AT_EXPRESSION ? slot < sp || slot >= cfa : slot < sp && cfa >= sp;
}

static enum cfi_outcome recover(const struct walk *walk, const struct cfi_row *row, const struct cfi_rule *rule,
                                u64 cfa, u64 *value)
{
	enum cfi_outcome outcome = CFI_DONE;

	if (rule->kind == CFI_UNDEFINED)
		return CFI_FAILED;
	if (rule->kind == CFI_IS_REGISTER)
		return read_register(&walk->state, rule->source, rule->offset, value);
	if (rule->kind == CFI_AT_OFFSET || rule->kind == CFI_IS_OFFSET)
		*value = cfa + (u64)(s64)rule->offset;
	else
		outcome = cfi_rule__evaluate(rule, &walk->state, cfa, value);
	if (outcome != CFI_DONE || rule->kind == CFI_IS_OFFSET || rule->kind == CFI_IS_EXPRESSION)
		return outcome;
	if (is_already_restored(walk, row, rule, *value, cfa))
		return read_register(&walk->state, rule->number, 0, value);
	return cfi_state__read(&walk->state, *value, value) ? CFI_DONE : CFI_OUTSIDE_COPY;
}

/* Every step climbs the stack, so a walk ends. A signal may have come from another stack, which was not copied. */
static bool makes_progress(const struct walk *walk, const struct cfi_row *row, u64 caller_sp)
{
	const u64 sp = walk->state.values[walk->abi->stack_pointer];

	if (row->is_signal_frame)
		return caller_sp > sp || caller_sp < walk->state.stack_start;
	return caller_sp > sp || (caller_sp == sp && walk->is_exact);
}

static enum cfi_outcome apply_row(struct walk *walk, const struct step *step)
{
	const struct unwind_abi *abi = walk->abi;
	const struct cfi_row *row = step->row;
	u64 cfa;

	/* The rules of PLTs read the program counter. */
	if (!abi->has_link_register) {
		walk->state.values[abi->return_address] = walk->pc;
		walk->state.known |= BIT(abi->return_address);
	}

	enum cfi_outcome outcome = find_cfa(walk, step, &cfa);
	struct cfi_state caller = walk->state;

	if (outcome != CFI_DONE)
		return outcome;
	caller.known |= BIT(abi->stack_pointer);
	caller.values[abi->stack_pointer] = cfa;
	for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->count; rule++) {
		outcome = recover(walk, row, rule, cfa, &caller.values[rule->number]);
		if (outcome == CFI_DONE)
			caller.known |= BIT(rule->number);
		else if (rule->number == row->return_register || rule->number == abi->stack_pointer)
			return outcome;
		else
			caller.known &= ~BIT(rule->number);
	}
	if (!(caller.known & BIT(row->return_register)) ||
	    !makes_progress(walk, row, caller.values[abi->stack_pointer]))
		return CFI_FAILED;
	caller.known &= ~BIT(row->return_register);
	walk->pc = caller.values[row->return_register] & walk->code_mask;
	walk->state = caller;
	return CFI_DONE;
}

/* Replaces the step with the one that was tried. A JIT's row can be stale or wrong, so it must lead to a caller. */
static enum cfi_outcome leave_without_row(struct walk *walk, const struct step **step)
{
	const struct step *plain = *step, *found = plain;

	if (plain->kind == STEP_UNKNOWN)
		found = walk__is_at_record(walk) ? plain : walk__search_caller(walk) ?: plain;
	else if (plain->kind == STEP_NO_FILE || !walk->is_exact || !walk__is_at_record(walk))
		found = walk__generated_step(walk, walk->pc, walk->is_exact);
	if (!found)
		return CFI_FAILED;
	*step = found;
	if (!found->row)
		return walk__follow_frame_pointer(walk, found);

	const struct cfi_state state = walk->state;
	const u64 pc = walk->pc;
	const enum cfi_outcome outcome = apply_row(walk, found);

	if (outcome == CFI_OUTSIDE_COPY || (outcome == CFI_DONE && walk__step_at(walk, walk->pc, false)))
		return outcome;
	walk->state = state;
	walk->pc = pc;
	*step = plain;
	return plain->kind == STEP_NO_FILE ? CFI_FAILED : walk__follow_frame_pointer(walk, plain);
}

/* The ABIs' other mark of the outermost frame, beside an undefined return address. */
static bool is_null_frame(const struct walk *walk)
{
	u64 frame_pointer;

	return !walk->pc && read_register(&walk->state, walk->abi->frame_pointer, 0, &frame_pointer) == CFI_DONE &&
	       !frame_pointer;
}

static inline __attribute__((always_inline)) enum unwind_end run(struct walk *walk, const struct step *step,
                                                                 size_t word_size)
{
	for (;;) {
		const struct step *callee = step;

		if (unlikely(!apply_compact(walk, step, word_size))) {
			if (step->kind == STEP_OUTERMOST)
				return UNWIND_WHOLE;
			if (step->go_role >= GO_SWITCH)
				return walk__leave_go_stack(walk, step);

			const enum runtime_step own = step->kind == STEP_GENERATED && walk->runtime->step_out
			                                      ? walk->runtime->step_out(walk->runtime->context, walk)
			                                      : RUNTIME_HAS_NO_FRAME;

			if (own == RUNTIME_LEFT_COPY || own == RUNTIME_IS_STUCK)
				return own == RUNTIME_LEFT_COPY ? UNWIND_OUT_OF_STACK : UNWIND_STUCK;

			const enum cfi_outcome outcome = own == RUNTIME_REACHED_CALLER ? CFI_DONE
			                                 : step->row                   ? apply_row(walk, step)
			                                                               : leave_without_row(walk, &step);

			if (outcome == CFI_OUTSIDE_COPY && step->go_role && step->row &&
			    step->row->cfa.source == walk->abi->frame_pointer)
				return walk__follow_go_switch(walk, step);
			if (outcome == CFI_OUTSIDE_COPY)
				return walk__join_kernel_chain(walk, step);
			if (outcome == CFI_FAILED)
				return step->kind == STEP_UNKNOWN || step->kind == STEP_NO_FILE ? UNWIND_NO_INFO
				                                                                : UNWIND_STUCK;
		}
		walk->is_exact = callee->is_signal_frame;
		step = walk__step_at(walk, walk->pc, walk->is_exact);
		if (unlikely(!step || (callee->kind != STEP_CFI && step->kind == STEP_NO_FILE && !walk->is_exact &&
		                       !walk__generated_step(walk, walk->pc, false)))) {
			if (callee->kind == STEP_CFI && is_null_frame(walk))
				return UNWIND_WHOLE;
			return callee->kind == STEP_CFI || callee->kind == STEP_GENERATED ? UNWIND_STUCK
			                                                                  : UNWIND_NO_INFO;
		}
		if (!walk__add_frame(walk, walk->pc, walk->is_exact || step->is_signal_frame))
			return UNWIND_OUT_OF_STACK;
	}
}

enum unwind_end walk__run(struct walk *walk, const struct step *first)
{
	for (const struct step *step = first;; step = walk->resumed) {
		walk->resumed = NULL;

		const enum unwind_end end = walk->abi->word_size == sizeof(u64) ? run(walk, step, sizeof(u64))
		                                                                : run(walk, step, sizeof(u32));

		if (!walk->resumed)
			return end;
	}
}
