/* Finds the caller of code that has no CFI and never returns, such as a C library's start-up, exit or a main loop. */
#include "util/unwind/infer.h"
#include "util/unwind/walk.h"

#define LARGEST_FRAME (8 * KIB)
#define LARGEST_FIRST_FRAME 512
#define FARTHEST_PROLOGUE 256
#define MOST_CANDIDATES 4

/* The step out of the current frame, if the call that left `candidate` is what entered its function. */
static const struct step *step_if_called_from(struct walk *walk, u64 candidate)
{
	const struct map own = *map_cache__find(walk->map_cache, walk->maps, walk->pc);
	const struct map *map = map_cache__find(walk->map_cache, walk->maps, candidate);
	const u64 start =
		map->dso == own.dso ? called_offset(dso__image(own.dso), map__offset(map, candidate), walk->abi) : 0;

	return start ? step_cache__infer_from(walk->steps, own.dso, start, map__offset(&own, walk->pc)) : NULL;
}

static bool returns_by_slot(const struct step *step, u64 distance)
{
	return step && step->depth && (u64)step->cfa_offset - step->depth + step->return_slot == distance;
}

/*
 * For a function that was called through a pointer: some push or `sub` shortly before must begin a frame of just this
 * size. One in the middle of the prologue leads to a saved register, and one in the body to a frame that is not
 * aligned.
 */
static const struct step *step_by_prologue(struct walk *walk, u64 distance)
{
	const struct map *map = map_cache__find(walk->map_cache, walk->maps, walk->pc);
	const u64 offset = map__offset(map, walk->pc);
	const u8 *code = elf_file__bytes(dso__image(map->dso), offset - FARTHEST_PROLOGUE, FARTHEST_PROLOGUE).at;

	if (walk->abi->elf_machine != EM_X86_64 || walk->is_exact || distance % 16 != 8 || offset < FARTHEST_PROLOGUE ||
	    !code)
		return NULL;
	for (u64 at = FARTHEST_PROLOGUE - 3; at--;) {
		const u8 *next = code + at;
		const bool pushes = next[*next == 0x41] >> 3 == 0x50 >> 3;
		const struct step *step =
			pushes || (next[0] == 0x48 && (next[1] | 2) == 0x83 && next[2] == 0xec)
				? step_cache__infer_from(walk->steps, map->dso, offset - FARTHEST_PROLOGUE + at, offset)
				: NULL;

		if (returns_by_slot(step, distance))
			return step;
	}
	return NULL;
}

static const struct step *step_to_slot(struct walk *walk, u64 distance)
{
	const struct unwind_abi *abi = walk->abi;
	struct cfi_row row = {
		.cfa = { .kind = CFI_IS_REGISTER,
		         .source = abi->stack_pointer,
		         .offset = (s32)distance + abi->word_size },
		.count = 1,
		.return_register = abi->return_address,
		.rules = { { .number = abi->return_address, .kind = CFI_AT_OFFSET, .offset = -abi->word_size } },
	};

	return step_cache__of_row(walk->steps, &row, STEP_INFERRED);
}

const struct step *walk__search_caller(struct walk *walk)
{
	const struct unwind_abi *abi = walk->abi;
	const u64 sp = walk->state.values[abi->stack_pointer];
	u32 candidates = 0;
	u64 word;

	if (!(walk->state.known & BIT(abi->stack_pointer)))
		return NULL;
	for (u64 at = 0;
	     at < LARGEST_FRAME && candidates < MOST_CANDIDATES && cfi_state__read(&walk->state, sp + at, &word);
	     at += abi->word_size) {
		word &= walk->code_mask;

		const struct step *caller = walk__step_at(walk, word, false);

		if (!caller)
			continue;

		/* Before a tail call through a register. A function with a frame has its stack aligned otherwise. */
		if (!at && walk->is_exact && abi->elf_machine == EM_X86_64 && sp % 16 == 8)
			return step_to_slot(walk, at);

		/* Any function in between would have left a return address, unless that is still in a register. */
		if (!candidates++ && caller->kind == STEP_OUTERMOST && at < LARGEST_FIRST_FRAME &&
		    !(abi->has_link_register && walk->is_exact))
			return step_to_slot(walk, at);

		const struct step *step = step_if_called_from(walk, word);

		if (returns_by_slot(step, at) || (candidates == 1 && (step = step_by_prologue(walk, at))))
			return step;
	}
	return NULL;
}
