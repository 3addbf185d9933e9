#include "util/record/rewrite.h"

/* Appends the record up to the end of its kernel frames, with room in the chain's count for `more`. */
static void put_head(const struct record *record, const struct sample *sample, size_t more, struct outbuf *out)
{
	outbuf__put(out, record, sample->chain_offset);
	outbuf__put_u64(out, sample__kernel_entries(sample) + more);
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
	const size_t length = MIN((size_t)stack->length, (RECORD_MAX_SIZE - fixed) / sizeof(u64));
	const u64 cut = (u64)PERF_CONTEXT_USER;

	put_head(record, sample, length, out);
	outbuf__put(out, stack->ips, length * sizeof(u64));
	if (length < stack->length)
		memcpy(out->data + out->size - sizeof(cut), &cut, sizeof(cut));
	outbuf__put(out, bytes + chain_end(sample), middle);
	outbuf__put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	outbuf__put_u64(out, 0);
	outbuf__put(out, bytes + sample->stack_end_offset, tail);
	record__end(out, start);
}

void put_raw_sample(const struct record *record, const struct sample *sample, struct outbuf *out)
{
	const size_t start = out->size;

	put_head(record, sample, 0, out);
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
