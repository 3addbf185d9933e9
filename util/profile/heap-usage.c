#include "util/profile/heap-usage.h"

void heap_usage__add(heap_usage *usage, const struct sample *sample)
{
	const struct heap_block block = sample__heap_block(sample);

	if (block.allocated_at >= sample->time || block.bytes > INT64_MAX)
		return;
	vec_push(usage, (struct heap_step){ block.allocated_at, (s64)block.bytes, sample->time });
	vec_push(usage, (struct heap_step){ sample->time, -(s64)block.bytes, 0 });
}

void heap_usage__merge(heap_usage *into, const heap_usage *from)
{
	vec_for_each(step, from)
		vec_push(into, *step);
}

static int compare_steps(const void *left, const void *right)
{
	const struct heap_step *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->bytes, b->bytes) ?: COMPARE(a->until, b->until);
}

void heap_usage__finish(heap_usage *usage)
{
	u64 used = 0;

	vec_sort(usage, compare_steps);
	vec_for_each(step, usage)
		step->bytes = (s64)(used += (u64)step->bytes);
}
