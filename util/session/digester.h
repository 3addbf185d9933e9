/*
 * An ordered consumer runs on one thread. So the workers that frame its tracepoint samples decode them too, while they
 * have them in the cache, and that thread reads only the digests. Samples with stacks have none.
 */
#pragma once

#include "util/session/order.h"
#include "util/session/session.h"

/* What a consumer needs of a sample, in a form of its own. */
struct digest {
	u64 words[8];
};

struct digester {
	/* Before the first sample, and after the events have changed. Returns `formats`, or NULL for no digests. */
	const void *(*describe)(void *context, struct session *session);

	/* On any thread; see digest_each(). */
	size_t (*digest)(const void *formats, const struct queued_record *records, size_t count,
	                 struct digest *digests);

	/* In order. Their payloads are still there. */
	void (*take)(void *context, struct worker *worker, const struct digest *digests, size_t count);
};

/* The sample has only its time, pid, tid, cpu and payload. False leaves it to consumer.sample. */
typedef bool digest_fn(const void *formats, const struct evsel *evsel, const struct sample *sample,
                       struct digest *digest);

/* Returns how many of the first records have a digest. A sample in user mode has none, since it may end an exec. */
static inline __attribute__((always_inline)) size_t digest_each(digest_fn *digest, const void *formats,
                                                                const struct queued_record *records, size_t count,
                                                                struct digest *digests)
{
	struct sample sample;

	for (size_t i = 0; i < count; i++) {
		const struct queued_record *queued = &records[i];
		const u8 *record = (const u8 *)queued->record;

		if (unlikely(queued->type != PERF_RECORD_SAMPLE || queued->cpumode == PERF_RECORD_MISC_USER ||
		             !queued->time))
			return i;

		const struct evsel *evsel = queued->evsel;
		const u32 start = evsel->payload_offset;

		if (unlikely(start - 1 >= queued->size ||
		             (sample.raw_size = load_u32(record + start - sizeof(u32))) > queued->size - start))
			return i;
		sample.raw = record + start;
		sample.time = queued->time;
		sample.pid = queued->pid;
		sample.tid = queued->tid;
		sample.cpu = (s32)load_u32(record + evsel->cpu_offset);
		prefetch_for_writing(&digests[i] + 48);
		if (unlikely(!digest(formats, evsel, &sample, &digests[i])))
			return i;
	}
	return count;
}

/* Another core wrote them. A loop calls this with each. */
static inline void digest__prefetch_ahead(const struct digest *digest)
{
	prefetch(digest + 32);
}
