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

static inline __attribute__((always_inline)) void order_queue__add(struct order_queue *queue,
                                                                   const struct queued_record *record)
{
	if (unlikely(!queue->runs.count || record->time < vec_last(&queue->records)->time))
		vec_push(&queue->runs, (struct run){ queue->records.count, queue->records.count });

	/* Field by field: wide loads would wait for the narrow stores that have just filled `record`. */
	struct queued_record *to = vec_extend(&queue->records);

	to->time = record->time;
	to->record = record->record;
	to->evsel = record->evsel;
	to->chunk = record->chunk;
	to->pid = record->pid;
	to->tid = record->tid;
	to->type = record->type;
	to->size = record->size;
	to->cpumode = record->cpumode;
	vec_last(&queue->runs)->end++;
	queue->waiting++;
	queue->bytes += record->size;
	queue->newest_time = MAX(queue->newest_time, record->time);
}

typedef void order_deliver_fn(void *context, const struct queued_record *records, size_t count);

/* Delivers every record up to and including `limit`, several at a call. */
void order_queue__flush(struct order_queue *queue, u64 limit, order_deliver_fn *deliver, void *context);

/* The time that half of the queued records do not exceed. The queue must not be empty. */
u64 order_queue__median_time(struct order_queue *queue);
void order_queue__free(struct order_queue *queue);
