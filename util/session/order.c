#include "util/session/order.h"

#define MEDIAN_PROBES 255

/* The runs of many CPUs take turns at each record, and then a radix sort beats a heap. It needs more memory. */
#define FEWEST_RUNS_TO_SORT 8
#define FEWEST_RECORDS_TO_SORT 1024
#define MOST_RECORDS_TO_SORT (1 << 20)
#define RECORDS_PER_DELIVERY 128
#define LONGEST_GATHERED 16

/* The heap holds each run's next time, and the run's number, which is also its place in the input. */
static bool comes_before(struct keyed a, struct keyed b)
{
	return a.key < b.key || (a.key == b.key && a.value < b.value);
}

/* `moving` is not read from the heap: a wide load of a key that was just stored would wait for all earlier stores. */
static inline void sift_down(struct keyed *heap, size_t count, size_t at, struct keyed moving)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
		if (!comes_before(heap[child], moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static void merge_runs(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	const struct queued_record *records = queue->records.items;
	struct keyed *heap = queue->heap.items;
	size_t count = queue->heap.count, held = 0;
	struct queued_record gathered[RECORDS_PER_DELIVERY];

	for (size_t at = count / 2; at--;)
		sift_down(heap, count, at, heap[at]);
	while (count) {
		const u64 number = heap[0].value;
		struct run *run = &queue->runs.items[number];
		struct keyed rival = { limit, UINT64_MAX };
		const size_t first = run->next;
		size_t next = first, bytes = 0;

		for (size_t child = 1; child < MIN(count, (size_t)3); child++)
			rival = comes_before(heap[child], rival) ? heap[child] : rival;
		do
			bytes += records[next++].size;
		while (next < run->end && comes_before((struct keyed){ records[next].time, number }, rival));

		run->next = next;
		queue->waiting -= next - first;
		queue->bytes -= bytes;
		queue->flushed_time = MAX(queue->flushed_time, records[run->next - 1].time);
		if (held && held + next - first > RECORDS_PER_DELIVERY) {
			deliver(context, gathered, held);
			held = 0;
		}
		if (!held && next - first > LONGEST_GATHERED)
			deliver(context, records + first, next - first);
		else
			for (size_t i = first; i < next; i++)
				gathered[held++] = records[i];
		if (run->next < run->end && records[run->next].time <= limit)
			sift_down(heap, count, 0, (struct keyed){ records[run->next].time, number });
		else if (--count)
			sift_down(heap, count, 0, heap[count]);
	}
	if (held)
		deliver(context, gathered, held);
}

static void sort_runs(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	const struct queued_record *records = queue->records.items;
	struct queued_record gathered[RECORDS_PER_DELIVERY];
	keyed_vec *order = &queue->heap;

	order->count = 0;
	vec_for_each(run, &queue->runs) {
		for (; run->next < run->end && records[run->next].time <= limit; run->next++) {
			vec_push(order, (struct keyed){ records[run->next].time, run->next });
			queue->bytes -= records[run->next].size;
		}
	}
	sort_keyed(order->items, order->count);
	queue->waiting -= order->count;
	queue->flushed_time = MAX(queue->flushed_time, vec_last(order)->key);
	for (size_t first = 0; first < order->count; first += RECORDS_PER_DELIVERY) {
		const size_t count = MIN(order->count - first, (size_t)RECORDS_PER_DELIVERY);

		for (size_t i = 0; i < count; i++)
			gathered[i] = records[order->items[first + i].value];
		deliver(context, gathered, count);
	}
}

static void drop_delivered(struct order_queue *queue)
{
	struct queued_record *records = queue->records.items;
	size_t kept = 0, kept_runs = 0;

	vec_for_each(run, &queue->runs) {
		const size_t length = run->end - run->next;

		if (!length)
			continue;
		memmove(records + kept, records + run->next, length * sizeof(*records));
		queue->runs.items[kept_runs++] = (struct run){ kept, kept + length };
		kept += length;
	}
	queue->records.count = kept;
	queue->runs.count = kept_runs;
}

/* A short round often follows a long one, and is not worth moving all of that. */
static void drop_many_delivered(struct order_queue *queue)
{
	if (queue->records.count - queue->waiting > queue->waiting / 8)
		drop_delivered(queue);
}

static size_t count_due(const struct order_queue *queue, const struct run *run, u64 limit)
{
	size_t low = run->next;

	for (size_t high = run->end; low < high;) {
		const size_t middle = (low + high) / 2;

		if (queue->records.items[middle].time <= limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low - run->next;
}

bool order_queue__flush_unmerged(struct order_queue *queue, u64 limit, order_check_fn *commute,
                                 order_deliver_fn *deliver, void *context)
{
	vec_for_each(run, &queue->runs) {
		if (!commute(context, queue->records.items + run->next, count_due(queue, run, limit)))
			return false;
	}
	vec_for_each(run, &queue->runs) {
		const struct queued_record *records = queue->records.items + run->next;
		const size_t count = count_due(queue, run, limit);
		u64 bytes = 0;

		if (!count)
			continue;
		for (size_t i = 0; i < count; i++)
			bytes += records[i].size;
		run->next += count;
		queue->waiting -= count;
		queue->bytes -= bytes;
		queue->flushed_time = MAX(queue->flushed_time, records[count - 1].time);
		deliver(context, records, count);
	}
	drop_many_delivered(queue);
	return true;
}

void order_queue__flush(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	queue->heap.count = 0;
	for (size_t i = 0; i < queue->runs.count; i++) {
		const struct run *run = &queue->runs.items[i];
		const u64 time = queue->records.items[MIN(run->next, run->end - 1)].time;

		if (run->next < run->end && time <= limit)
			vec_push(&queue->heap, (struct keyed){ time, i });
	}
	if (!queue->heap.count)
		return;
	if (queue->heap.count >= FEWEST_RUNS_TO_SORT && queue->waiting >= FEWEST_RECORDS_TO_SORT &&
	    queue->waiting <= MOST_RECORDS_TO_SORT)
		sort_runs(queue, limit, deliver, context);
	else
		merge_runs(queue, limit, deliver, context);
	drop_many_delivered(queue);
}

u64 order_queue__median_time(struct order_queue *queue)
{
	drop_delivered(queue);

	const size_t count = MIN(queue->records.count, (size_t)MEDIAN_PROBES);
	struct keyed probes[MEDIAN_PROBES] = { 0 };

	for (size_t i = 0; i < count; i++)
		probes[i].key = queue->records.items[i * queue->records.count / count].time;
	sort_keyed(probes, count);
	return probes[count / 2].key;
}

void order_queue__free(struct order_queue *queue)
{
	drop_delivered(queue);
	vec_for_each(record, &queue->records)
		chunk__put(record->chunk);
	vec_free(&queue->records);
	vec_free(&queue->runs);
	vec_free(&queue->heap);
}
