/* Frame pointers, as far as they can be trusted: in code without CFI, and past the end of the copy. */
#include "util/unwind/walk.h"

bool walk__follows_call(struct walk *walk, u64 pc)
{
	const struct step *step = walk__step_at(walk, pc, false);

	return step && step->kind != STEP_NO_FILE;
}

/*
 * A function that keeps no frame pointer leaves an older function's in the register, and following that one would
 * skip callers. Their return addresses then lie on the way to it.
 */
static bool hides_callers(struct walk *walk, u64 record, bool counts_generated)
{
	const u64 sp = walk->state.values[walk->abi->stack_pointer];
	u64 word;

	for (u64 at = sp; at < record && cfi_state__read(&walk->state, at, &word); at += walk->state.word_size) {
		const struct step *step = walk__step_at(walk, word & walk->code_mask, false);

		if (step && step->kind != STEP_NO_FILE && (counts_generated || step->kind != STEP_GENERATED))
			return true;
	}
	return false;
}

bool walk__is_at_record(struct walk *walk)
{
	const struct unwind_abi *abi = walk->abi;
	const u64 record = walk->state.values[abi->frame_pointer];
	u64 word;

	return (walk->state.known & BIT(abi->frame_pointer)) && record >= walk->state.values[abi->stack_pointer] &&
	       cfi_state__read(&walk->state, record + abi->word_size, &word) &&
	       walk__follows_call(walk, word & walk->code_mask) && !hides_callers(walk, record, true);
}

enum cfi_outcome walk__follow_frame_pointer(struct walk *walk, const struct step *step)
{
	const struct unwind_abi *abi = walk->abi;
	struct cfi_state *state = &walk->state;
	const u64 record = state->values[abi->frame_pointer];
	u64 link, return_address;

	if (!(state->known & BIT(abi->frame_pointer)) || record < state->values[abi->stack_pointer] ||
	    record % abi->word_size)
		return CFI_FAILED;
	if (!cfi_state__read(state, record, &link) || !cfi_state__read(state, record + abi->word_size, &return_address))
		return step->kind == STEP_GENERATED ? CFI_OUTSIDE_COPY : CFI_FAILED;
	if (step->kind == STEP_UNKNOWN && hides_callers(walk, record, false))
		return CFI_FAILED;
	walk->pc = return_address & walk->code_mask;
	state->values[abi->frame_pointer] = link;
	state->values[abi->stack_pointer] = record + 2 * abi->word_size;

	/* On arm64 the record can be anywhere in its frame. */
	state->known = BIT(abi->frame_pointer) | (abi->has_link_register ? 0 : BIT(abi->stack_pointer));
	return CFI_DONE;
}

/*
 * Repeats the kernel's walk inside the copy. Returns the index in the sample's chain of the return address that the
 * kernel read from `record`, or zero when it never came there.
 */
u32 walk__find_in_kernel_chain(const struct walk *walk, u64 record)
{
	const struct sample *sample = walk->sample;
	const struct unwind_abi *abi = walk->abi;
	u64 link, return_address;
	u32 index = 0;

	while (index < sample->chain_length && sample->chain[index] != (u64)PERF_CONTEXT_USER)
		index++;
	if (!sample_regs__get(&sample->user_regs, abi->perf_numbers[abi->frame_pointer], &link))
		return 0;

	/* The marker and the sampled address come first. */
	index += 2;

	/* Around some calls Go keeps a record just below the stack pointer. The next is known by its return address. */
	if (walk->state.stack_start - link - 1 < 2U * abi->word_size && ++index < sample->chain_length) {
		for (link = walk->state.stack_start;; link += abi->word_size) {
			if (!cfi_state__read(&walk->state, link + abi->word_size, &return_address))
				return 0;
			if (return_address == sample->chain[index])
				break;
		}
	}
	for (; index < sample->chain_length; index++) {
		if (link == record)
			return index;
		if (!cfi_state__read(&walk->state, link + abi->word_size, &return_address) ||
		    ((return_address ^ sample->chain[index]) & walk->code_mask) ||
		    !cfi_state__read(&walk->state, link, &link))
			break;
	}
	return 0;
}
