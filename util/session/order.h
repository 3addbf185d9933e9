/*
 * Puts records in time order. Each ring is in order already, so the queue is a series of sorted runs, and a flush
 * merges them. Records with equal times keep the order in which they came.
 */
#pragma once

#include "util/base/sort.h"
#include "util/event/evlist.h"
#include "util/perf-data/window.h"

struct queued_record {
	u64 time;
	const struct record *record;
	const struct evsel *evsel;
	struct chunk *chunk; /* one reference, which passes to whoever the record is delivered to */

	/* Copied while the record is in the cache, so that the serial stage need not touch it again. */
	s32 pid, tid;
	u16 size;
	u8 type, cpumode;

	/*
	 * So many of the next entries can be delivered with it, as far as the array goes: they lie right behind it and
	 * are of its thread and event or, for a reducer, they are plain too. It may say too few.
	 */
	u16 followers;
};

_Static_assert(RECORD_TYPE_COUNT <= UINT8_MAX, "a queued record's type is a byte");

/* It may be NULL. */
static inline void record__prefetch(const struct record *record)
{
	prefetch(record);
	prefetch((const void *)((uintptr_t)record + 64));
}

/* See reducer.h. */
static inline bool queued_record__is_plain(const struct queued_record *queued)
{
	return queued->type == PERF_RECORD_SAMPLE && queued->evsel->payload_offset && queued->time &&
	       queued->time != UINT64_MAX;
}

struct run {
	const struct queued_record *lent; /* NULL for queue->records */
	size_t next, end;

	/* While merging: the next run begins no earlier than this one ends, as when both are of one ring. */
	bool has_sequel;
};

struct order_queue {
	VEC(struct queued_record) records; /* those outside the runs are delivered */
	size_t waiting;
	VEC(struct run) runs;
	keyed_vec heap;
	u64 bytes;       /* of the queued records */
	u64 newest_time; /* of all that were ever queued */
	u64 flushed_time;
	size_t lent_waiting;
	struct order_queue *slice;
};

/* Room for records. Whoever fills it, with times that do not fall, then commits them. */
static inline struct queued_record *order_queue__reserve(struct order_queue *queue, size_t count)
{
	large_vec_make_room(&queue->records, count);
	return queue->records.items + queue->records.count;
}

/* At least one. */
static inline void order_queue__commit(struct order_queue *queue, size_t count, u64 bytes)
{
	const size_t place = queue->records.count;
	const struct queued_record *first = queue->records.items + place;

	if (unlikely(!queue->runs.count || vec_last(&queue->runs)->lent || first->time < first[-1].time))
		vec_push(&queue->runs, (struct run){ .next = place });
	vec_last(&queue->runs)->end = queue->records.count += count;
	queue->waiting += count;
	queue->bytes += bytes;
	queue->newest_time = MAX(queue->newest_time, first[count - 1].time);
}

/* Adds records that lie in this order in a chunk, without a copy. The array must live as long as that. */
void order_queue__lend(struct order_queue *queue, const struct queued_record *records, size_t count);

static inline __attribute__((always_inline)) void order_queue__add(struct order_queue *queue,
                                                                   const struct queued_record *record)
{
	struct queued_record *to = order_queue__reserve(queue, 1);

	/* Field by field: wide loads would wait for the narrow stores that have just filled `record`. */
	to->time = record->time;
	to->record = record->record;
	to->evsel = record->evsel;
	to->chunk = record->chunk;
	to->pid = record->pid;
	to->tid = record->tid;
	to->type = record->type;
	to->size = record->size;
	to->cpumode = record->cpumode;
	to->followers = 0;
	order_queue__commit(queue, 1, record->size);
}

/* An entry may go with its chunk, so it must not be read once its reference is given up. */
typedef void order_deliver_fn(void *context, const struct queued_record *records, size_t count);

/* Delivers every record up to and including `limit`, several at a call. */
void order_queue__flush(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context);

/* How many of the first records may be delivered in any order. */
typedef size_t order_check_fn(void *context, const struct queued_record *records, size_t count);

/*
 * The same a run after the other, which spares the merge and keeps the samples of a CPU together. A record that does
 * not commute still comes after all earlier ones, and before all later ones.
 */
void order_queue__flush_unmerged(struct order_queue *queue, u64 limit, order_check_fn *commute,
                                 order_deliver_fn *deliver, void *context);

/* It must flush all of the slice, which only borrows its records. */
typedef void order_slice_fn(void *context, struct order_queue *slice);

/* Passes the records up to `limit` on without merging them, in slices of time that hold about `size`. */
void order_queue__flush_slices(struct order_queue *queue, u64 limit, size_t size, order_slice_fn *deliver,
                               void *context);

/* The time that half of the queued records do not exceed. The queue must not be empty. */
u64 order_queue__median_time(struct order_queue *queue);

/* Forgets its records, without a look at them or their chunks. */
static inline void order_queue__clear(struct order_queue *queue)
{
	queue->records.count = queue->runs.count = queue->waiting = queue->lent_waiting = 0;
	queue->bytes = queue->newest_time = queue->flushed_time = 0;
}

void order_queue__free(struct order_queue *queue);
