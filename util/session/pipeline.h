/* The inside of a session. */
#pragma once

#include "util/base/workers.h"
#include "util/event/sample-parse.h"
#include "util/session/deferred.h"
#include "util/session/framer.h"
#include "util/session/reducer.h"

#define BATCH_EVENTS 1024
#define BATCH_RECORDS 2048 /* with the events' followers */

/* With stack dumps, a batch would otherwise keep many megabytes of the file mapped. */
#define BATCH_BYTES (1 * MIB)

/* Records leave the cache while they wait for their turn, so they are asked for this many events ahead. */
#define RECORD_PREFETCH_DISTANCE 12

/* A batch's events pass from one core to another and back. */
#define EVENT_PREFETCH_BYTES 1024

/* What the pool runs: the first member of a batch, or of a part of the file. */
struct pool_job {
	void (*run)(struct session *session, struct pool_job *job, int thread);
	void (*end)(struct session *session,
	            struct pool_job *job); /* on the feeding thread, in the order of submission */
};

struct batch {
	struct pool_job job;
	u64 serial;
	u32 count, records;
	u64 bytes;
	VEC(struct chunk *) chunks;
	map_nodes retired; /* only its own views, and those of earlier batches, may lead to them */
	struct arena arena;
	struct outbuf text, draft;

	/* For a reducer. The queue has an entry without a type for each event, and holds no chunks. */
	struct order_queue samples;
	void *partial;

	struct event events[BATCH_EVENTS];
};

static inline bool batch__is_full(const struct batch *batch)
{
	return batch->count == BATCH_EVENTS || batch->records == BATCH_RECORDS || batch->bytes >= BATCH_BYTES;
}

static inline void batch__hold(struct batch *batch, struct chunk *chunk)
{
	if (likely(chunk->last_batch == batch->serial))
		return;
	chunk->last_batch = batch->serial;
	vec_push(&batch->chunks, chunk__get(chunk));
}

/* Kernel samples that wait for the kernel's symbols. */
struct postponed {
	bool allowed;
	struct dso *kernel; /* while its symbols are being loaded */
	VEC(struct batch *) batches;
};

struct switches {
	bool knows_events, is_on;
	u32_vec roles; /* by evsel index */
};

/* Of record --heap: the blocks whose end has not been read. */
struct open_blocks {
	const struct evsel *allocated, *live;
	order_deliver_fn *deliver; /* the next stage */
	struct hashmap open;
};

struct cgroup_names {
	pthread_mutex_t lock;
	struct hashmap latest;
	struct arena arena;
};

struct event_share {
	u32 index, samples;
};

/* The parts of a file that the workers load ahead. */
struct survey {
	int fd;
	u64 start, limit, next_offset;
	bool maps, joins_rounds, marks_plain;
	VEC(struct file_part *) ahead, spare;
	size_t loading;            /* of those ahead */
	struct file_part *current; /* the window's, or NULL */
};

struct pipeline {
	struct consumer consumer;
	order_deliver_fn *deliver;
	bool filters_in_order; /* `deliver` is a stage that must see every sample in its turn */
	u64 counting_fields;   /* the sample_type bits of samples that may count as something else than their period */
	struct order_queue queue;
	u64 round_limit; /* the newest time when the last round ended */
	size_t kept_by_round;
	struct framer *framers; /* for each thread */
	struct survey survey;
	struct deferred_chains deferred;
	struct hashmap counter_values;                      /* the last value of each counter in sampled groups */
	VEC(const struct tracepoint_field *) weight_fields; /* by evsel index */
	struct switches switches;
	struct cgroup_names cgroups;
	struct open_blocks blocks;

	struct sample_parser ordered_parser;
	bool reduces; /* from the first plain sample on, until the events change */
	u64 seen_out_of_order;
	struct loop_pool *own_threads; /* NULL if they are the consumer's */
	struct workers *pool;
	struct worker *workers;
	struct batch *filling;
	VEC(struct batch *) spare_batches;
	size_t busy_batches; /* the others */
	u64 last_batch_serial;
	u32 emitted;
	struct postponed postponed;

	_Atomic bool stopped;
	bool failed;
	struct error error;
};

/* Feeds the whole samples that come next in a reader__plain_window(), and returns how many. */
size_t feed_samples(struct session *session, struct window *window);

/* For a queue that is too large to wait for the end of its round. */
void flush_older_half(struct session *session);

void batches__start(struct session *session);
void batches__free(struct session *session);

/* Hands the batch being filled to the workers, and writes the text of those that are done. */
void batches__submit(struct session *session);

/* Also ends the jobs that are done. */
void pipeline__submit(struct session *session, struct pool_job *job);

/* Ends the oldest job, if there is one and it is done or `wait` is set. */
bool pipeline__retire(struct session *session, bool wait);
void batches__drain(struct session *session);

/* Submits what is left, the postponed batches too, and then does that. */
void pipeline__drain(struct session *session);
struct batch *batches__new(struct pipeline *pipeline);
void batches__submit_one(struct session *session, struct batch *batch);

/* Has the workers load the session's file ahead, if it is one. Free the survey after all holders of chunks. */
void survey__start(struct session *session);
void survey__free(struct survey *survey);

/* While an ordered consumer without a reducer works through a long round, the workers have nothing else to do. */
void survey__use_spare_parts(struct session *session);

/* What they framed from this byte of the window on, with its samples counted by event; or NULL. */
const struct stretch *survey__stretch_at(struct survey *survey, const u8 *at, const struct event_share **counts,
                                         size_t *events);

/* Where their next stretch begins, or `end` if that is sooner. */
const u8 *survey__next_start(const struct survey *survey, const u8 *at, const u8 *end);

/* When the list of events has changed, and no job runs. */
void survey__forget(struct survey *survey);

/* Flushes the queue for a consumer with a reducer. */
void reduce__flush(struct session *session, u64 limit);

/* Puts the first records in the batch for as long as they are plain, and returns how many. */
size_t reduce__add_samples(struct session *session, const struct queued_record *records, size_t count);

/* Notes where the batch's last event stands among its samples. */
void reduce__add_event(struct batch *batch);

void run_reduction(struct session *session, struct pool_job *job, int thread);
void join_reduction(struct session *session, struct batch *batch);

/* Begins to load the symbols, if the kernel's map has come. */
void postponed__start(struct session *session);

/* The batch that a kernel sample is to wait in, or NULL once there is no need. */
struct batch *postponed__batch(struct session *session);
void postponed__release(struct session *session);

/* Does that once the symbols are there, or when the batches keep too many nodes of maps from being reused. */
void postponed__check(struct session *session);

/* Applies records to the machine and passes them on to the consumer. Takes over their chunk references. */
void deliver_records(void *context, const struct queued_record *records, size_t count);
void deliver_held_samples(void *session, const struct queued_record *samples, size_t count);

/* The same, for a session with switch events. */
void deliver_switched_records(void *session, const struct queued_record *records, size_t count);

/* How many of the first are samples that change nothing in the machine. */
size_t count_commuting(void *session, const struct queued_record *records, size_t count);

/* Puts a stage before pipeline.deliver, if the recording is one of the heap. */
void open_blocks__start(struct session *session);

/* At the end: delivers each as a sample of heap-live. */
void open_blocks__release(struct session *session);
void open_blocks__free(struct open_blocks *self);

/* Both stop the session if the recording lacks what the options name. */
void switches__find_events(struct session *session);
void weights__find_fields(struct session *session);

/* Zero for a sample that is to be left out. */
u64 weights__of_sample(const struct tracepoint_field *field, const struct evsel *evsel, const struct sample *sample);

/* For CGROUP and NAMESPACES records. */
void cgroups__apply(struct pipeline *pipeline, const struct record *record);
