#include "util/record/rewrite.h"

#include "arch/unwind.h"

/* Appends the record up to the end of its kernel frames. */
static void put_head(const struct record *record, const struct sample *sample, struct outbuf *out)
{
	outbuf__put(out, record, sample->chain_offset);
	outbuf__put_u64(out, sample__kernel_entries(sample));
	outbuf__put(out, sample->chain, sample__kernel_entries(sample) * sizeof(u64));
}

static size_t chain_end(const struct sample *sample)
{
	return sample->chain_offset + (1 + (size_t)sample->chain_length) * sizeof(u64);
}

void put_unwound_sample(const struct record *record, const struct sample *sample, const struct unwound_stack *stack,
                        struct outbuf *out)
{
	const u8 *bytes = (const u8 *)record;
	const size_t start = out->size, middle = sample->user_regs_offset - chain_end(sample),
		     tail = record->size - sample->stack_end_offset;
	const size_t fixed =
		sample->chain_offset + (3 + (size_t)sample__kernel_entries(sample)) * sizeof(u64) + middle + tail;
	const size_t room =
		MIN(2 * (size_t)stack->length + 2 * UNWIND_END_COUNT, (RECORD_MAX_SIZE - fixed) / sizeof(u64));

	put_head(record, sample, out);

	const u32 length = unwound_stack__store(stack, (unaligned_u64 *)outbuf__reserve(out, room * sizeof(u64)), room);

	*(unaligned_u64 *)(out->data + start + sample->chain_offset) += length;
	out->size += length * sizeof(u64);
	outbuf__put(out, bytes + chain_end(sample), middle);
	outbuf__put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	outbuf__put_u64(out, 0);
	outbuf__put(out, bytes + sample->stack_end_offset, tail);
	record__end(out, start);
}

static bool is_code(struct map_cache *cache, const struct maps *maps, u64 address)
{
	const struct map *map = map_cache__find(cache, maps, address);

	return map && map->dso->identity.kind != DSO_MEMORY;
}

void put_plain_sample(const struct record *record, const struct sample *sample, struct map_cache *cache,
                      const struct maps *maps, struct outbuf *out)
{
	const size_t chain = out->size + sample->chain_offset + sizeof(u64);

	outbuf__put(out, record, record->size);

	/* The marker and the sampled address come first. */
	for (u32 i = sample__kernel_entries(sample) + 2; i < sample->chain_length; i++) {
		if (sample->chain[i] != (u64)PERF_CONTEXT_USER && !is_code(cache, maps, sample->chain[i]))
			memset(out->data + chain + i * sizeof(u64), 0, sizeof(u64));
	}
}

u64 clear_user_registers(struct unwinder *unwinder, const struct task_view *task, const struct sample *sample, u8 *copy)
{
	const u64 caller = unwinder__leaf_caller(unwinder, task, sample), mask = sample->user_regs.mask;
	u8 *values = copy + sample->user_regs_offset + sizeof(u64);

	if (sample->user_regs.abi)
		memset(values, 0, (size_t)__builtin_popcountll(mask) * sizeof(u64));
	if (caller)
		memcpy(values + (size_t)__builtin_popcountll(mask & (BIT(ARM64_LR) - 1)) * sizeof(u64), &caller,
		       sizeof(caller));
	return caller;
}

void put_raw_sample(const struct record *record, const struct sample *sample, struct outbuf *out)
{
	const size_t start = out->size;

	put_head(record, sample, out);
	outbuf__put(out, (const u8 *)record + chain_end(sample), record->size - chain_end(sample));
	record__end(out, start);
}

void put_noted_mapping(const struct record *record, const struct mapping *mapping, struct outbuf *out)
{
	const size_t start = out->size, head = ALIGN_UP(sizeof(struct mmap2_record) + strlen(mapping->path) + 1, 8);

	outbuf__put(out, record, head);
	mapping__put_contents_note(mapping, out);
	outbuf__put(out, (const u8 *)record + head, record->size - head);
	record__end(out, start);
}
