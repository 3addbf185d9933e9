/* Continues a stack past the end of the copy, with the kernel's chain of frame pointers. */
#include "util/unwind/walk.h"

static bool points_at_own_record(const struct walk *walk, const struct step *step)
{
	const struct cfi_state *state = &walk->state;
	const u8 frame_pointer = walk->abi->frame_pointer;

	if (!step->has_record || !(state->known & BIT(frame_pointer)))
		return false;
	if (!step->row || !(state->known & BIT(step->row->cfa.source)))
		return true;
	return state->values[frame_pointer] ==
	       state->values[step->row->cfa.source] + (u64)((s64)step->row->cfa.offset + step->record_offset);
}

enum unwind_end walk__join_kernel_chain(struct walk *walk, const struct step *step)
{
	const struct sample *sample = walk->sample;

	if (step->go_role && !step->has_record)
		return walk__leave_go_stack(walk, step);
	if (!points_at_own_record(walk, step))
		return UNWIND_OUT_OF_STACK;

	/* An entry is right if the function before it keeps a frame record. */
	for (u32 index = walk__find_in_kernel_chain(walk, walk->state.values[walk->abi->frame_pointer]);
	     index && index < sample->chain_length && step->has_record; index++) {
		const u64 pc = sample->chain[index] & walk->code_mask;

		step = walk__step_at(walk, pc, false);
		if (!step || step->kind == STEP_NO_FILE || !walk__add_frame(walk, pc, step->is_signal_frame))
			break;
		if (step->kind == STEP_OUTERMOST)
			return UNWIND_WHOLE;
		if (step->kind == STEP_GENERATED)
			step = walk__generated_step(walk, pc, false);
		if (step->go_role)
			return walk__follow_go_chain(walk, step, pc, index + 1);
	}
	return UNWIND_OUT_OF_STACK;
}

enum unwind_end walk__follow_go_switch(struct walk *walk, const struct step *step)
{
	const struct chain_entry *callers = walk->next;

	if (!walk__switch_stacks(walk))
		return walk__end_at_switch(walk, callers, walk__join_kernel_chain(walk, step));
	walk->resumed = step;
	return UNWIND_STUCK;
}
