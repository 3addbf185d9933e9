#include "util/profile/name-queues.h"

void name_queues__add(struct name_queues *queues, const char *name, size_t length, u32 number)
{
	const u32 id = interner__add(&queues->names, name, length);

	vec_grow_zeroed(&queues->queues, id + 1);
	vec_push(&queues->queues.items[id].numbers, number);
}

s64 name_queues__take(struct name_queues *queues, const char *name, size_t length)
{
	const s64 id = interner__find(&queues->names, name, length);

	if (id < 0)
		return -1;

	struct name_queue *queue = &queues->queues.items[id];

	return queue->taken < queue->numbers.count ? (s64)queue->numbers.items[queue->taken++] : -1;
}

void name_queues__free(struct name_queues *queues)
{
	vec_for_each(queue, &queues->queues)
		vec_free(&queue->numbers);
	vec_free(&queues->queues);
	interner__free(&queues->names);
}
