#include "util/hist/namesakes.h"

void namesakes__add(struct namesakes *namesakes, const char *name, size_t length, u32 number)
{
	const u32 id = interner__add(&namesakes->names, name, length);

	vec_grow_zeroed(&namesakes->queues, id + 1);
	vec_push(&namesakes->queues.items[id].numbers, number);
}

s64 namesakes__take(struct namesakes *namesakes, const char *name, size_t length)
{
	const s64 id = interner__find(&namesakes->names, name, length);

	if (id < 0)
		return -1;

	struct namesake_queue *queue = &namesakes->queues.items[id];

	return queue->taken < queue->numbers.count ? (s64)queue->numbers.items[queue->taken++] : -1;
}

void namesakes__free(struct namesakes *namesakes)
{
	vec_for_each(queue, &namesakes->queues)
		vec_free(&queue->numbers);
	vec_free(&namesakes->queues);
	interner__free(&namesakes->names);
}
