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
	u16 type, size;
	u8 cpumode;
};

struct run {
	size_t next, end;
};

struct order_queue {
	VEC(struct queued_record) records; /* those outside the runs are delivered */
	size_t waiting;
	VEC(struct run) runs;
	keyed_vec heap;
	u64 bytes;       /* of the queued records */
	u64 newest_time; /* of all that were ever queued */
	u64 flushed_time;
};

/* Room for records. Whoever fills it breaks the run where the time falls, and then commits them. */
static inline struct queued_record *order_queue__reserve(struct order_queue *queue, size_t count)
{
	large_vec_make_room(&queue->records, count);
	return queue->records.items + queue->records.count;
}

static inline u64 order_queue__last_time(const struct order_queue *queue)
{
	return queue->runs.count ? vec_last(&queue->records)->time : UINT64_MAX;
}

static inline void order_queue__break_run(struct order_queue *queue, const struct queued_record *first)
{
	const size_t place = (size_t)(first - queue->records.items);

	if (queue->runs.count)
		vec_last(&queue->runs)->end = place;
	vec_push(&queue->runs, (struct run){ place, place });
}

static inline void order_queue__commit(struct order_queue *queue, size_t count, u64 bytes, u64 newest_time)
{
	if (!count)
		return;
	vec_last(&queue->runs)->end = queue->records.count += count;
	queue->waiting += count;
	queue->bytes += bytes;
	queue->newest_time = MAX(queue->newest_time, newest_time);
}

static inline __attribute__((always_inline)) void order_queue__add(struct order_queue *queue,
                                                                   const struct queued_record *record)
{
	struct queued_record *to = order_queue__reserve(queue, 1);

	if (unlikely(record->time < order_queue__last_time(queue) || !queue->runs.count))
		order_queue__break_run(queue, to);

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
	order_queue__commit(queue, 1, record->size, record->time);
}

typedef void order_deliver_fn(void *context, const struct queued_record *records, size_t count);

/* Delivers every record up to and including `limit`, several at a call. */
void order_queue__flush(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context);

typedef bool order_check_fn(void *context, const struct queued_record *records, size_t count);

/*
 * The same a run after the other, which spares the merge and keeps the samples of a CPU together. Returns false, and
 * delivers nothing, unless `commute` holds for all of them.
 */
bool order_queue__flush_unmerged(struct order_queue *queue, u64 limit, order_check_fn *commute,
                                 order_deliver_fn *deliver, void *context);

/* The time that half of the queued records do not exceed. The queue must not be empty. */
u64 order_queue__median_time(struct order_queue *queue);
void order_queue__free(struct order_queue *queue);
