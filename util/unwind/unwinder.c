#include "util/unwind/unwinder.h"

#include <sys/prctl.h>

#include "arch/arch.h"
#include "util/sys/procfs.h"
#include "util/unwind/infer.h"
#include "util/unwind/libunwind.h"
#include "util/unwind/walk.h"

struct unwinder {
	struct step_cache steps, steps_32; /* by the task's ABI; without one, its stacks cannot be walked */
	enum unwind_backend backend;
	struct libunwind *libunwind;
	struct runtime_code runtime;
	struct stack_source source;
	struct outbuf longer_copy;
	bool skipped_c_frames; /* in the last walk */
	struct map_cache maps;
	u64 code_mask, code_mask_version;
	u16 usual_vg; /* for samples without it: the kernel gives it to no software event */
	struct sample mended;
	struct chain_entry entries[LONGEST_CHAIN];
	u64 chain[LONGEST_CHAIN]; /* of a mended sample */
};

int unwinder__check(const char *machine, enum unwind_backend backend, struct error *err)
{
	if (backend != UNWINDER_LIBUNWIND)
		return 0;
	if (arch__find(machine) != arch__find(NULL))
		return error__set(err,
		                  "libunwind walks only this machine's kind of stack, and the recording is from %s. "
		                  "Use --unwinder=builtin.",
		                  machine);

	struct libunwind *libunwind = libunwind__new(err);
	const int result = libunwind ? 0 : -1;

	libunwind__delete(libunwind);
	return result;
}

struct unwinder *unwinder__new(const char *machine, enum unwind_backend backend)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	const struct arch *arch = arch__find(machine);
	const int vector_length = arch == &arch_arm64 ? prctl(PR_SVE_GET_VL) : 0;
	struct error err;

	unwinder->backend = backend;
	unwinder->steps.abi = arch ? arch->unwind_abi : NULL;
	unwinder->steps_32.abi = arch ? arch->unwind_abi_32 : NULL;
	unwinder->usual_vg = (u16)((MAX(vector_length, 0) & PR_SVE_VL_LEN_MASK) / sizeof(u64));
	if (backend == UNWINDER_LIBUNWIND && arch == arch__find(NULL))
		unwinder->libunwind = libunwind__new(&err);
	return unwinder;
}

void unwinder__delete(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	step_cache__free(&unwinder->steps);
	step_cache__free(&unwinder->steps_32);
	libunwind__delete(unwinder->libunwind);
	outbuf__free(&unwinder->longer_copy);
	free(unwinder);
}

void unwinder__set_runtime(struct unwinder *unwinder, struct runtime_code runtime)
{
	unwinder->runtime = runtime;
}

void unwinder__set_source(struct unwinder *unwinder, struct stack_source source)
{
	unwinder->source = source;
}

/* An authentication code takes the bits above the address space, whose size shows in where the libraries are. */
static u64 find_code_mask(struct unwinder *unwinder, const struct maps *maps)
{
	static const u8 address_bits[] = { 39, 42, 47, 48, 52 };

	if (!unwinder->code_mask || unwinder->code_mask_version != maps->version) {
		size_t i = 0;

		for (const struct map *above; i + 1 < ARRAY_SIZE(address_bits) &&
		                              (above = maps__next(maps, BIT(address_bits[i]))) &&
		                              above->dso->identity.kind != DSO_TABLE;)
			i++;
		unwinder->code_mask = BIT(address_bits[i]) - 1;
		unwinder->code_mask_version = maps->version;
	}
	return unwinder->code_mask;
}

static void load_registers(struct walk *walk)
{
	const struct unwind_abi *abi = walk->abi;
	const struct sample_regs *regs = &walk->sample->user_regs;
	const u64 word_mask = abi->word_size == sizeof(u32) ? UINT32_MAX : UINT64_MAX;
	struct cfi_state *state = &walk->state;
	u64 sampled[64];
	size_t count = 0;

	state->known = 0;
	for (u64 left = regs->mask; left; left &= left - 1)
		sampled[__builtin_ctzll(left)] = regs->values[count++];
	for (u8 number = 0; number < abi->register_count; number++) {
		if (regs->mask & BIT(abi->perf_numbers[number])) {
			state->values[number] = sampled[abi->perf_numbers[number]] & word_mask;
			state->known |= BIT(number);
		}
	}
	if (abi->has_link_register && (regs->mask & BIT(ARM64_VG)))
		state->vg = (u16)sampled[ARM64_VG];
	state->word_size = abi->word_size;
	state->stack = walk->sample->stack;
	state->stack_start = state->values[abi->stack_pointer];
	state->stack_size = MIN(walk->sample->stack_size, word_mask - state->stack_start);
}

/* Assembly often has CFI that misses a push. When it finds no caller at all, the instructions may. */
static enum unwind_end walk_built_in(struct walk *walk, const struct step *first)
{
	const struct chain_entry *callers = walk->next;
	const u64 pc = walk->pc;
	const enum unwind_end end = walk__run(walk, first);

	if (end != UNWIND_STUCK || walk->next != callers || first->kind != STEP_CFI)
		return end;

	const struct map *map = maps__find(walk->maps, pc);
	const struct step *inferred = step_cache__infer(walk->steps, map->dso, map__offset(map, pc));

	if (!inferred)
		return end;
	walk->pc = pc;
	walk->is_exact = true;
	load_registers(walk);
	return walk__run(walk, inferred);
}

/*
 * In exec and exit the registers outlive the program and its stack. Those of the first exec are of a program that the
 * recording knows nothing of. Without an address space, the kernel's own chain has no user part.
 */
static bool has_left_program(const struct walk *walk)
{
	const struct sample *sample = walk->sample;
	const struct map *map = maps__find(walk->maps, walk->pc);
	const struct elf_file *image = map && map->dso->identity.kind != DSO_JIT ? dso__image(map->dso) : NULL;

	if (!map)
		return walk->is_in_exec || !walk->maps->root;
	return image && is_after_system_call(image, map__offset(map, walk->pc), walk->abi) &&
	       (walk->is_in_exec || sample__kernel_entries(sample) == sample->chain_length);
}

/* `other_pc`, unless it is zero, replaces the one among the registers. */
static enum unwind_end walk_sample(struct unwinder *unwinder, struct walk *walk, u64 other_pc)
{
	const struct sample *sample = walk->sample;
	const struct unwind_abi *abi = walk->abi;
	const bool has_pc = abi && sample_regs__get(&sample->user_regs, abi->pc_perf_number, &walk->pc);

	if (!has_pc && sample->cpumode != PERF_RECORD_MISC_USER)
		return UNWIND_NO_INFO;
	if (!has_pc)
		walk->pc = sample->ip;
	walk->pc = other_pc ?: walk->pc;

	/* The kernel's helper threads, such as io_uring's, belong to a process but never run its code. */
	if (!walk->pc && sample->cpumode != PERF_RECORD_MISC_USER && !sample->stack_size)
		return UNWIND_WHOLE;
	if (is_context_marker(walk->pc))
		return UNWIND_STUCK;

	if (sample->cpumode != PERF_RECORD_MISC_USER && !sample->stack_size) {
		if (has_left_program(walk))
			return UNWIND_WHOLE;
		if (!maps__find(walk->maps, walk->pc))
			return UNWIND_OUT_OF_STACK;
	}
	*walk->next++ = (struct chain_entry){ .ip = walk->pc, .cpumode = PERF_RECORD_MISC_USER };
	if (!has_pc || !(sample->user_regs.mask & BIT(abi->perf_numbers[abi->stack_pointer])))
		return UNWIND_NO_INFO;
	load_registers(walk);
	walk->code_mask = abi->has_link_register ? find_code_mask(unwinder, walk->maps) : UINT64_MAX;

	const struct step *first = walk__step_at(walk, walk->pc, true);

	if (!first)
		return UNWIND_NO_INFO;
	if (unwinder->backend == UNWINDER_BUILT_IN)
		return walk_built_in(walk, first);
	return unwinder->libunwind ? libunwind__walk(unwinder->libunwind, walk, first) : UNWIND_NO_INFO;
}

static struct walk begin_walk(struct unwinder *unwinder, const struct task_view *task, const struct sample *sample)
{
	struct step_cache *steps =
		sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_32 ? &unwinder->steps_32 : &unwinder->steps;

	return (struct walk){
		.abi = steps->abi,
		.sample = sample,
		.maps = &task->maps,
		.is_in_exec = task->is_in_exec,
		.map_cache = &unwinder->maps,
		.steps = steps,
		.runtime = &unwinder->runtime,
		.state.vg = unwinder->usual_vg,
		.is_exact = true,
		.next = unwinder->entries,
		.end = unwinder->entries + LONGEST_CHAIN,
	};
}

/* A record's other fields can take some of the room of the largest copies. */
static bool ends_at_absent_page(const struct walk *walk)
{
	const struct sample *sample = walk->sample;

	return sample->stack_size < MIN(sample->stack_wanted, 60 * KIB) &&
	       (walk->state.stack_start + sample->stack_size) % (4 * KIB) == 0;
}

static struct unwound_stack walk_from(struct unwinder *unwinder, const struct task_view *task,
                                      const struct sample *sample, u64 other_pc, struct stack_piece other_stack)
{
	struct walk walk = begin_walk(unwinder, task, sample);

	walk.other_stack = other_stack;

	enum unwind_end end = walk_sample(unwinder, &walk, other_pc);

	if ((end == UNWIND_OUT_OF_STACK || end == UNWIND_OTHER_STACK) && !sample->stack_size)
		end = UNWIND_NOT_COPIED;
	if (end == UNWIND_OUT_OF_STACK && walk.state.stack == sample->stack && ends_at_absent_page(&walk))
		end = UNWIND_UNTOUCHED;
	if (end == UNWIND_UNTOUCHED && unwinder->source.is_running)
		procfs__touch_memory(sample->pid, walk.state.stack_start + sample->stack_size,
		                     sample->stack_wanted - sample->stack_size);
	unwinder->skipped_c_frames = walk.skipped_c_frames;
	return (struct unwound_stack){ unwinder->entries, (u32)(walk.next - unwinder->entries), end };
}

u32 unwound_stack__store(const struct unwound_stack *stack, unaligned_u64 *words, size_t room)
{
	u32 count = 0, stored = 0;

	for (; stored < stack->length && count + 2 + UNWIND_END_COUNT <= room; stored++) {
		if (!stack->entries[stored].is_return)
			words[count++] = (u64)PERF_CONTEXT_USER;
		words[count++] = stack->entries[stored].ip;
	}
	for (u32 marks = stored < stack->length ? UNWIND_OUT_OF_STACK : stack->end; marks && count < room; marks--)
		words[count++] = (u64)PERF_CONTEXT_USER;
	return count;
}

/* The user part of the kernel's chain: 0 is the interrupted address. Zero past its end. */
static u64 user_entry(const struct sample *sample, u32 index)
{
	index += sample__kernel_entries(sample) + 1;
	return index < sample->chain_length && !is_context_marker(sample->chain[index]) ? sample->chain[index] : 0;
}

/*
 * PEBS and IBS put an earlier address among the interrupt's registers. The kernel's chain starts at the one that
 * belongs to them. Only where PEBS replaces the other registers too does the earlier address lead further.
 */
static struct unwound_stack walk_stacks(struct unwinder *unwinder, const struct task_view *task,
                                        const struct sample *sample, struct stack_piece other_stack)
{
	const u64 interrupted = user_entry(sample, 0);
	const struct unwound_stack stack = walk_from(unwinder, task, sample, interrupted, other_stack);
	const bool has_skid = interrupted && interrupted != sample->ip && sample->cpumode == PERF_RECORD_MISC_USER;

	return has_skid && stack.end == UNWIND_STUCK ? walk_from(unwinder, task, sample, 0, other_stack) : stack;
}

bool sample__stack_pointer(const struct sample *sample, u64 *sp)
{
	const struct unwind_abi *abi = arch__find(NULL)->unwind_abi;

	return sample_regs__get(&sample->user_regs, abi->perf_numbers[abi->stack_pointer], sp);
}

static void lengthen_copy(struct unwinder *unwinder, struct sample *sample, const struct stack_piece *piece)
{
	struct outbuf *joined = &unwinder->longer_copy;
	u64 sp;

	if (!piece->size || !sample__stack_pointer(sample, &sp))
		return;

	const u64 start = MAX(piece->start, sp), kept = start - sp, skipped = start - piece->start;

	if (skipped >= piece->size || kept > sample->stack_size)
		return;
	joined->size = 0;
	if (kept) {
		outbuf__put(joined, sample->stack, kept);
		outbuf__put(joined, piece->bytes, piece->size);
	}
	sample->stack = kept ? (const u8 *)joined->data : piece->bytes + skipped;
	sample->stack_size = sample->stack_wanted = (u32)(kept + piece->size - skipped);
}

struct unwound_stack unwinder__walk_with(struct unwinder *unwinder, const struct task_view *task,
                                         const struct sample *sample, const struct stack_pieces *pieces)
{
	struct sample longer = *sample;

	lengthen_copy(unwinder, &longer, &pieces->own);
	return walk_stacks(unwinder, task, &longer, pieces->other);
}

struct unwound_stack unwinder__walk(struct unwinder *unwinder, const struct task_view *task,
                                    const struct sample *sample)
{
	const struct stack_source *source = &unwinder->source;
	const struct unwound_stack stack = walk_stacks(unwinder, task, sample, (struct stack_piece){ 0 });
	struct stack_pieces pieces;

	if (likely(stack.end != UNWIND_OUT_OF_STACK && stack.end != UNWIND_OTHER_STACK &&
	           !unwinder->skipped_c_frames) ||
	    !source->find || !source->find(source->context, task, sample, &pieces))
		return stack;

	const struct unwound_stack longer = unwinder__walk_with(unwinder, task, sample, &pieces);

	/* The C frames that were left out may be impassable. */
	return stack.end == UNWIND_WHOLE && longer.end != UNWIND_WHOLE
	               ? walk_stacks(unwinder, task, sample, (struct stack_piece){ 0 })
	               : longer;
}

u64 unwinder__leaf_caller(struct unwinder *unwinder, const struct task_view *task, const struct sample *sample)
{
	struct walk walk = begin_walk(unwinder, task, sample);
	const struct unwind_abi *abi = walk.abi;
	const u64 pc = user_entry(sample, 0);
	u64 link;

	if (!pc || !abi || !abi->has_link_register ||
	    !sample_regs__get(&sample->user_regs, abi->perf_numbers[abi->return_address], &link))
		return 0;

	const struct step *step = walk__step_at(&walk, pc, true);

	if (!step || !step->returns_by_link)
		return 0;
	link &= find_code_mask(unwinder, walk.maps);
	return link != user_entry(sample, 1) && walk__step_at(&walk, link, false) ? link : 0;
}

const struct sample *unwinder__mend_chain(struct unwinder *unwinder, const struct task_view *task,
                                          const struct sample *sample)
{
	const u64 caller = sample->chain_length < LONGEST_CHAIN ? unwinder__leaf_caller(unwinder, task, sample) : 0;

	if (!caller)
		return sample;

	const u32 at = sample__kernel_entries(sample) + 2;

	memcpy(unwinder->chain, sample->chain, at * sizeof(u64));
	unwinder->chain[at] = caller;
	memcpy(unwinder->chain + at + 1, sample->chain + at, (sample->chain_length - at) * sizeof(u64));
	unwinder->mended = *sample;
	unwinder->mended.chain = unwinder->chain;
	unwinder->mended.chain_length++;
	return &unwinder->mended;
}
