/* Steps out of a JIT's code, which need not keep a frame pointer. */
#include "util/runtime/jit/jit.h"
#include "util/sys/procfs.h"
#include "util/unwind/infer.h"
#include "util/unwind/walk.h"

/* A JIT reuses its memory without a word to the kernel. */
#define GOOD_FOR_NS NSEC_PER_SEC

#define BYTES_BEFORE 512
#define BYTES_AFTER 2048

/* Room to align the stack, call and return, and for no more. */
#define THINNEST_CODE 16

/* Where the code is taken to lie, for its .eh_frame. */
#define SOME_ADDRESS (4 * KIB)

static const struct step by_frame_pointer = { .kind = STEP_GENERATED, .has_record = true };

/* An inferred row that rests on the frame pointer says nothing new. */
static const struct step *step_of_code(struct walk *walk, const u8 *code, size_t size, u64 offset, bool is_exact)
{
	struct cfi_row row;

	if (!infer_generated_row(code, size, offset, is_exact, walk->abi, &row) ||
	    row.cfa.source != walk->abi->stack_pointer)
		return &by_frame_pointer;
	return step_cache__of_row(walk->steps, &row, STEP_GENERATED);
}

/* NULL when the function's record does not tell. */
static const struct step *step_of_function(struct walk *walk, const struct jit_function *function, u64 pc,
                                           bool is_exact)
{
	const u64 offset = pc - function->symbol.start, size = function->symbol.size;
	struct cfi_row row;

	if (function->eh_frame &&
	    cfi__find_row_in(cursor__over(function->eh_frame, function->eh_frame_size, false),
	                     SOME_ADDRESS + ALIGN_UP(size, 8), SOME_ADDRESS + offset - !is_exact, walk->abi, &row))
		return step_cache__of_row(walk->steps, &row, STEP_GENERATED);
	return function->code ? step_of_code(walk, function->code, size, offset, is_exact) : NULL;
}

static const struct step *step_of_memory(struct walk *walk, const struct map *map, u64 pc, bool is_exact)
{
	const u64 before = MIN(pc - map->start, BYTES_BEFORE);
	u8 code[BYTES_BEFORE + BYTES_AFTER];
	const size_t size = procfs__read_memory((pid_t)walk->sample->pid, pc - before, code,
	                                        before + MIN(map->end - pc, BYTES_AFTER));

	return size > before ? step_of_code(walk, code, size, before, is_exact) : NULL;
}

/* Such a trampoline's frame is the return address and one word, as the alignment of its call demands. */
static const struct step *step_of_thin_code(struct walk *walk)
{
	const struct unwind_abi *abi = walk->abi;
	const struct cfi_row row = {
		.cfa = { .kind = CFI_IS_REGISTER, .source = abi->stack_pointer, .offset = 16 },
		.count = 1,
		.return_register = abi->return_address,
		.rules = { { .number = abi->return_address, .kind = CFI_AT_OFFSET, .offset = -8 } },
	};

	return step_cache__of_row(walk->steps, &row, STEP_GENERATED);
}

static const struct step *derive(struct walk *walk, const struct map *map, u64 pc, bool is_exact, bool runs_now)
{
	const struct sample *sample = walk->sample;
	const struct jit_function *function =
		dso__generated_function(map->dso, (s32)sample->pid, pc - !is_exact, sample->time);
	const struct step *step = function ? step_of_function(walk, function, pc, is_exact) : NULL;

	if (!function && map->dso->identity.kind != DSO_JIT)
		return NULL;
	if (!step && runs_now)
		step = step_of_memory(walk, map, pc, is_exact);
	if (!step && function && !is_exact && function->symbol.size <= THINNEST_CODE &&
	    walk->abi->elf_machine == EM_X86_64 &&
	    walk->state.values[walk->abi->frame_pointer] != walk->state.values[walk->abi->stack_pointer])
		step = step_of_thin_code(walk);
	return step ?: &by_frame_pointer;
}

const struct step *walk__generated_step(struct walk *walk, u64 pc, bool is_exact)
{
	struct step_cache *cache = walk->steps;
	const struct sample *sample = walk->sample;
	const struct map map = *map_cache__find(walk->map_cache, walk->maps, pc);

	if (!dso__runs_now(map.dso))
		return derive(walk, &map, pc, is_exact, false);
	if (sample->time / GOOD_FOR_NS != cache->generated_period) {
		cache->generated_period = sample->time / GOOD_FOR_NS;
		hashmap__free(&cache->generated);
	}

	const u64 key = (u64)sample->pid << 1 | is_exact;
	const struct step *step = hashmap__get(&cache->generated, pc, key).pointer;

	if (!step && (step = derive(walk, &map, pc, is_exact, true)))
		hashmap__slot(&cache->generated, pc, key)->pointer = (void *)step;
	return step;
}
