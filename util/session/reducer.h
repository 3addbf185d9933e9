/*
 * An ordered consumer runs on one thread, and a reducer takes most of its work off that. A worker puts a batch's plain
 * samples in order and reduces them to a partial result, without knowing what came before them. The feeding thread
 * then only joins those results, in order. A plain sample is a tracepoint's, with a CPU and a payload but no stack.
 */
#pragma once

#include "util/session/order.h"
#include "util/session/session.h"

/* Each partial result belongs to one batch, and lasts until that batch's text has been written. */
struct reducer {
	/* Before the first plain sample, and again after the events have changed. It may stop the session. */
	void (*prepare)(void *context, struct worker *worker);

	/* On any thread. Empties a partial result, or makes one for NULL. */
	void *(*begin)(void *context, void *partial);

	/* On any thread. Takes the first records for as long as they are plain, and returns how many; see
	 * reduce_each(). */
	size_t (*reduce)(void *partial, struct worker *worker, const struct queued_record *records, size_t count);

	/* On any thread. Any other record, in its place among those. It lasts until `join`, which may consume it. */
	void (*add_event)(void *partial, struct worker *worker, const struct event *event);

	/* Optional, on any thread: after the batch's last record. */
	void (*end)(void *partial);

	void (*join)(void *partial, struct worker *worker);
	void (*free)(void *partial);
};

/* Runs an ordered consumer on events, until it stops the session. */
void worker__consume(struct worker *worker, const struct event *events, size_t count);

#define REDUCE_AHEAD 32

/* The sample has only its time, pid, tid, cpu and payload. False counts it as malformed. */
typedef bool reduce_fn(void *partial, const struct evsel *evsel, const struct sample *sample);

static inline __attribute__((always_inline)) size_t reduce_each(reduce_fn *reduce, void *partial, struct worker *worker,
                                                                const struct queued_record *records, size_t count)
{
	const bool are_adjacent = records->followers;
	struct sample sample;

	for (size_t i = 0; !are_adjacent && i < MIN(count, (size_t)REDUCE_AHEAD); i++)
		record__prefetch(records[i].record);
	for (size_t i = 0; i < count; i++) {
		const struct queued_record *queued = &records[i];
		const u8 *record = (const u8 *)queued->record;

		if (unlikely(queued->type != PERF_RECORD_SAMPLE))
			return i;

		const struct evsel *evsel = queued->evsel;
		const u32 start = evsel->payload_offset;

		/* Another core may have loaded them. */
		prefetch(queued + 2 * REDUCE_AHEAD);
		if (are_adjacent)
			window__prefetch(record);
		else
			record__prefetch(records[MIN(i + REDUCE_AHEAD, count - 1)].record);
		sample.raw = record + start;
		sample.raw_size = likely(start <= queued->size) ? load_u32(sample.raw - sizeof(u32)) : UINT16_MAX;
		sample.time = queued->time;
		sample.pid = queued->pid;
		sample.tid = queued->tid;
		sample.cpu = (s32)load_u32(record + evsel->cpu_offset);
		if (unlikely((u64)start + sample.raw_size > queued->size || !reduce(partial, evsel, &sample)))
			worker->malformed++;
	}
	return count;
}
