#include "util/session/order.h"

#define MEDIAN_PROBES 255

/* The runs of many CPUs take turns at each record, and then a radix sort beats a heap. It needs more memory. */
#define FEWEST_RUNS_TO_SORT 8
#define FEWEST_RECORDS_TO_SORT 1024
#define MOST_RECORDS_TO_SORT (1 << 20)
#define RECORDS_PER_DELIVERY 128
#define LONGEST_GATHERED 16

/* Looking at a run once more costs about as much as merging this many records. */
#define RECORDS_PER_LOOK 8

#define SHORTEST_CUT 1024

static inline const struct queued_record *records_of(const struct order_queue *queue, const struct run *run)
{
	return run->lent ?: queue->records.items;
}

static inline u64 next_time(const struct order_queue *queue, const struct run *run)
{
	return records_of(queue, run)[run->next].time;
}

/* Of a lent run, from its next record on. What lies between two counts too. */
static u64 bytes_left(const struct run *run)
{
	const struct queued_record *last = &run->lent[run->end - 1];

	return run->next < run->end
	               ? (u64)((const u8 *)last->record - (const u8 *)run->lent[run->next].record) + last->size
	               : 0;
}

void order_queue__lend(struct order_queue *queue, const struct queued_record *records, size_t count)
{
	vec_push(&queue->runs, (struct run){ .lent = records, .end = count });
	queue->waiting += count;
	queue->lent_waiting += count;
	queue->bytes += bytes_left(vec_last(&queue->runs));
	queue->newest_time = MAX(queue->newest_time, records[count - 1].time);
}

/* Takes at least one record off the run, and returns the first. */
static inline const struct queued_record *take(struct order_queue *queue, struct run *run, size_t count)
{
	const struct queued_record *first = records_of(queue, run) + run->next;
	u64 bytes = run->lent ? bytes_left(run) : 0;

	for (size_t i = 0; !run->lent && i < count; i++)
		bytes += first[i].size;
	run->next += count;
	queue->waiting -= count;
	queue->lent_waiting -= run->lent ? count : 0;
	queue->bytes -= bytes - (run->lent ? bytes_left(run) : 0);
	queue->flushed_time = MAX(queue->flushed_time, first[count - 1].time);
	return first;
}

/* The steps double, since mostly there is one such record or there are many. */
static inline size_t count_due(const struct order_queue *queue, const struct run *run, u64 limit)
{
	const struct queued_record *records = records_of(queue, run) + run->next;
	size_t low = 0, high = run->end - run->next;

	/* Each record that is looked at may have to come from another core. */
	if (high && records[high - 1].time <= limit)
		return high;
	for (size_t step = 1; low + step <= high; low += step, step += low > 1 ? step : 0) {
		if (records[low + step - 1].time > limit) {
			high = low + step - 1;
			break;
		}
	}
	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (records[middle].time <= limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline bool is_due(const struct order_queue *queue, const struct run *run, u64 limit)
{
	return run->next < run->end && next_time(queue, run) <= limit;
}

static inline bool has_sequel(const struct order_queue *queue, const struct run *run)
{
	return run->next < run->end && run < vec_last(&queue->runs) && run[1].next < run[1].end &&
	       next_time(queue, run + 1) >= records_of(queue, run)[run->end - 1].time;
}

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

static void make_heap(keyed_vec *heap)
{
	for (size_t at = heap->count / 2; at--;)
		sift_down(heap->items, heap->count, at, heap->items[at]);
}

static inline void gather(struct queued_record *to, const struct queued_record *record)
{
	*to = *record;
	to->followers = 0;
}

static void merge_runs(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	struct keyed *heap = queue->heap.items;
	size_t count = queue->heap.count, held = 0;
	struct queued_record gathered[RECORDS_PER_DELIVERY];

	make_heap(&queue->heap);
	while (count) {
		u64 number = heap[0].value;
		struct run *run = &queue->runs.items[number];
		struct keyed rival = { limit, UINT64_MAX };

		for (size_t child = 1; child < MIN(count, (size_t)3); child++)
			rival = comes_before(heap[child], rival) ? heap[child] : rival;

		const size_t due = count_due(queue, run, rival.key - (rival.value < number));

		number += run->next + due == run->end && run->has_sequel;

		const struct queued_record *first = take(queue, run, due);

		if (held && held + due > RECORDS_PER_DELIVERY) {
			deliver(context, gathered, held);
			held = 0;
		}
		if (!held && due > LONGEST_GATHERED)
			deliver(context, first, due);
		else
			for (size_t i = 0; i < due; i++)
				gather(&gathered[held++], &first[i]);
		run = &queue->runs.items[number];
		if (is_due(queue, run, limit))
			sift_down(heap, count, 0, (struct keyed){ next_time(queue, run), number });
		else if (--count)
			sift_down(heap, count, 0, heap[count]);
	}
	if (held)
		deliver(context, gathered, held);
}

static void sort_runs(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	struct queued_record gathered[RECORDS_PER_DELIVERY];
	keyed_vec *order = &queue->heap;

	order->count = 0;
	vec_for_each(run, &queue->runs) {
		const size_t due = count_due(queue, run, limit);
		const struct queued_record *first = due ? take(queue, run, due) : NULL;

		for (size_t i = 0; i < due; i++) {
			prefetch(&first[i] + 48);
			vec_push(order, (struct keyed){ first[i].time, (uintptr_t)&first[i] });
		}
	}
	sort_keyed(order->items, order->count);
	for (size_t first = 0; first < order->count; first += RECORDS_PER_DELIVERY) {
		const size_t count = MIN(order->count - first, (size_t)RECORDS_PER_DELIVERY);

		for (size_t i = 0; i < count; i++) {
			prefetch((const void *)(uintptr_t)order->items[MIN(first + i + 32, order->count - 1)].value);
			gather(&gathered[i], (const struct queued_record *)(uintptr_t)order->items[first + i].value);
		}
		deliver(context, gathered, count);
	}
}

static void drop_delivered(struct order_queue *queue)
{
	struct queued_record *records = queue->records.items;
	size_t kept = 0;

	vec_keep_if(run, &queue->runs, run->next < run->end);
	vec_for_each(run, &queue->runs) {
		const size_t length = run->end - run->next;

		if (run->lent)
			continue;
		memmove(records + kept, records + run->next, length * sizeof(*records));
		*run = (struct run){ .next = kept, .end = kept + length };
		kept += length;
	}
	queue->records.count = kept;
}

/* A short round often follows a long one, and is not worth moving all of that. */
static void drop_many_delivered(struct order_queue *queue)
{
	const size_t own = queue->waiting - queue->lent_waiting;

	if (queue->records.count - own > own / 8)
		drop_delivered(queue);
	else if (queue->runs.count)
		vec_keep_if(run, &queue->runs, run->next < run->end || !run->lent);
}

/* Puts the runs that are due in the heap, in no order yet. A sequel is left out. */
static void find_due_runs(struct order_queue *queue, u64 limit)
{
	queue->heap.count = 0;
	for (size_t i = 0; i < queue->runs.count; i++) {
		struct run *run = &queue->runs.items[i];

		run->has_sequel = has_sequel(queue, run);
		if (is_due(queue, run, limit) && !(i && run[-1].has_sequel))
			vec_push(&queue->heap, (struct keyed){ next_time(queue, run), i });
	}
}

static void flush(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	find_due_runs(queue, limit);
	if (queue->heap.count >= FEWEST_RUNS_TO_SORT && queue->waiting >= FEWEST_RECORDS_TO_SORT &&
	    queue->waiting <= MOST_RECORDS_TO_SORT)
		sort_runs(queue, limit, deliver, context);
	else
		merge_runs(queue, limit, deliver, context);
}

void order_queue__flush(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	flush(queue, limit, deliver, context);
	drop_many_delivered(queue);
}

/* Lowers the limit to the first record that does not commute. Returns the cost in records, or zero if all do. */
static size_t find_barrier(const struct order_queue *queue, u64 *limit, order_check_fn *commute, void *context)
{
	size_t cost = 0;
	bool is_found = false;

	vec_for_each(run, &queue->runs) {
		const size_t due = count_due(queue, run, *limit);
		const struct queued_record *first = records_of(queue, run) + run->next;
		const size_t commuting = due ? commute(context, first, due) : 0;

		cost += RECORDS_PER_LOOK + commuting / RECORDS_PER_LOOK;
		is_found |= commuting < due;
		*limit = commuting < due ? first[commuting].time : *limit;
	}
	return is_found ? cost : 0;
}

static void deliver_by_runs(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context)
{
	vec_for_each(run, &queue->runs) {
		const size_t due = count_due(queue, run, limit);

		if (due)
			deliver(context, take(queue, run, due), due);
	}
}

void order_queue__flush_unmerged(struct order_queue *queue, u64 limit, order_check_fn *commute,
                                 order_deliver_fn *deliver, void *context)
{
	/* With many barriers, merging the rest is cheaper. */
	for (size_t spent = 0, worth = queue->waiting; spent <= worth;) {
		u64 barrier = limit;
		const size_t cost = find_barrier(queue, &barrier, commute, context);

		if (barrier || !cost)
			deliver_by_runs(queue, barrier - !!cost, deliver, context);
		if (!cost)
			break;
		flush(queue, barrier, deliver, context);
		spent += cost;
	}
	order_queue__flush(queue, limit, deliver, context);
}

/*
 * Begins runs in the order of their times until they hold `size` records, and returns the time at which the slice ends.
 * `open` gets their numbers, beside those that earlier slices have begun.
 */
static u64 open_runs(struct order_queue *queue, u64 limit, size_t size, keyed_vec *open)
{
	struct keyed *const heap = queue->heap.items;
	size_t *const count = &queue->heap.count;
	u64 last_start = 0;

	/* Each slice looks at all open runs, so it must be worth that. */
	size = MAX(size, open->count);
	for (size_t held = 0; *count && heap[0].key <= limit;) {
		const struct keyed first = heap[0];
		const struct run *run = &queue->runs.items[first.value];

		/* Equal times stay in one slice. */
		if (held >= size && first.key > last_start)
			return first.key - 1;
		held += run->end - run->next;
		last_start = first.key;
		vec_push(open, (struct keyed){ .key = first.value });
		if (run->has_sequel)
			sift_down(heap, *count, 0, (struct keyed){ next_time(queue, run + 1), first.value + 1 });
		else if (--*count)
			sift_down(heap, *count, 0, heap[*count]);
	}
	return limit;
}

/* The records of a stream are in long runs. */
static u64 cut_long_runs(const struct order_queue *queue, u64 limit, size_t size, const keyed_vec *open)
{
	const size_t share = MAX(size / MAX(open->count, (size_t)1), MAX(open->count, (size_t)SHORTEST_CUT));

	vec_for_each(each, open) {
		const struct run *run = &queue->runs.items[each->key];

		if (run->end - run->next > share)
			limit = MIN(limit, records_of(queue, run)[run->next + share].time);
	}
	return limit;
}

void order_queue__flush_slices(struct order_queue *queue, u64 limit, size_t size, order_slice_fn *deliver,
                               void *context)
{
	auto_vec keyed_vec open = { 0 };

	queue->slice = queue->slice ?: xcalloc(1, sizeof(*queue->slice));
	find_due_runs(queue, limit);
	make_heap(&queue->heap);
	for (u64 opened = 0, end = 0; end < limit;) {
		opened = end == opened ? open_runs(queue, limit, size, &open) : opened;
		end = cut_long_runs(queue, opened, size, &open);
		sort_keyed(open.items, open.count);
		vec_for_each(each, &open) {
			struct run *run = &queue->runs.items[each->key];
			const size_t due = count_due(queue, run, end);

			if (due)
				order_queue__lend(queue->slice, take(queue, run, due), due);
		}
		vec_keep_if(each, &open, queue->runs.items[each->key].next < queue->runs.items[each->key].end);
		deliver(context, queue->slice);
		order_queue__clear(queue->slice);
	}
	drop_many_delivered(queue);
}

u64 order_queue__median_time(struct order_queue *queue)
{
	const size_t count = MIN(queue->waiting, (size_t)MEDIAN_PROBES);
	struct keyed probes[MEDIAN_PROBES] = { 0 };
	size_t probed = 0, passed = 0;

	vec_for_each(run, &queue->runs) {
		for (size_t at;
		     probed < count && (at = run->next + probed * queue->waiting / count - passed) < run->end;)
			probes[probed++].key = records_of(queue, run)[at].time;
		passed += run->end - run->next;
	}
	sort_keyed(probes, count);
	return probes[count / 2].key;
}

void order_queue__free(struct order_queue *queue)
{
	vec_for_each(run, &queue->runs) {
		for (size_t i = run->next; i < run->end; i++)
			chunk__put(records_of(queue, run)[i].chunk);
	}
	vec_free(&queue->records);
	vec_free(&queue->runs);
	vec_free(&queue->heap);
	if (queue->slice)
		order_queue__free(queue->slice);
	free(queue->slice);
}
