/*
 * The pipeline that every command reads through:
 *
 *   load a file, and frame its samples                         workers, a part each
 *   check records -> order by time -> apply to the machine     one thread
 *   decode, resolve, then aggregate or format                  workers, a batch each
 *   write the batches' text in order                           one thread
 *
 * A session owns all its state, and takes its records from a recording or from whoever feeds it.
 */
#pragma once

#include "util/base/loops.h"
#include "util/cli/terminal.h"
#include "util/perf-data/reader.h"
#include "util/resolve/stack.h"
#include "util/tracepoint/tracepoints.h"

struct session_options {
	bool force;
	bool no_itrace;           /* say nothing about AUX data that is not decoded */
	const char *only_printed; /* see tracepoints__new() */
	int jobs;                 /* zero for the default */
	u64 queue_size;           /* bytes of records held for ordering; zero for the default */
	u8 skipped_cpumodes;      /* a bit for each mode whose samples are left out */
	struct resolver_options resolver;

	const char *switch_on, *switch_off; /* events: only the samples between them are passed on */
	bool shows_switches;                /* and those events' own */
	const char *weight;                 /* a field of tracepoints that replaces their periods */
};

/* A record as a consumer gets it. Everything here is valid only during the call. */
struct event {
	const struct record *record;
	const struct evsel *evsel;    /* NULL for the record types that perf itself writes */
	const struct evsel *layout;   /* the event that wrote the record: the leader, in a sampled group */
	const struct task_view *task; /* the thread that it happened in */
	u64 offset;                   /* of the record in its file */
	u64 count;                    /* for a group's member, or with a weight: replaces the period */
	u32 parallelism : 31; /* the threads on a CPU; it means something only in a recording with switch records */
	u32 has_exited : 1;
	u32 position;  /* in the order of time */
	u32 followers; /* for the pipeline: the next records in memory, which differ only in offset and position */
};

struct worker {
	int index;            /* below session->threads */
	bool views_all_tasks; /* a JIT's functions are of a language too, though no runtime adds them */
	struct session *session;
	struct resolver *resolver;
	struct outbuf *out; /* text for stdout, which is written in the order of the events */
	u64 malformed;
};

typedef void consumer_fn(void *context, struct worker *worker, const struct event *event, const struct sample *sample);

struct reducer;

struct consumer {
	void *context;
	consumer_fn *sample;

	/* Optional: every other record, after the machine has applied it. `sample` holds its sample_id fields. */
	consumer_fn *record;

	/* Optional: sees those records first, one at a time on the feeding thread, while session->machine is current.
	 */
	void (*observe)(void *context, const struct record *record, u64 time);

	/* Call them one at a time, in time order, on the feeding thread; session->machine is then current. */
	bool ordered;
	bool changes_machine; /* so a sample's view must not be made before the last has been consumed */

	/* Optional for that: takes most samples instead of `sample`. With it, the machine may be ahead of all that the
	 * consumer sees. */
	const struct reducer *reducer;

	/* Optional for that: what it writes to worker->out is only a draft, of which any thread then makes the text. */
	void (*format_draft)(const void *context, struct cursor draft, struct outbuf *text);

	/* It has no use for FINISHED_ROUND records, so the short rounds of a file may be joined. */
	bool ignores_rounds;

	/* Pass samples on as stored: do not split group reads or join deferred call chains. */
	bool verbatim;

	/* Pass records on in the order of the file, not of time. */
	bool unsorted;

	/* It only sums samples up, so they may reach it in any order. */
	bool commutative;
	bool sorts_by_position; /* but it restores their order later */

	/* Optional: gets the workers' text instead of stdout, a batch at a time and in order, on the feeding thread. */
	int (*take_text)(void *context, struct outbuf *text, struct error *err);

	struct progress *progress; /* may be NULL */

	/* Optional: the threads to use, for a consumer that has more work for them afterwards. */
	struct loop_pool *pool;
};

struct event_counts {
	u64 samples, lost_samples;
};

struct session_stats {
	u64 records[RECORD_TYPE_COUNT];
	u64 unknown_records, malformed_records, out_of_order;
	u64 lost_records; /* as LOST records report them */
	u64 lost_samples; /* as LOST_SAMPLES records do */
	u64 first_sample_time, last_sample_time;
	VEC(struct event_counts) events; /* by evsel index */
};

struct session {
	char *name;
	struct session_options options;
	struct reader *reader; /* NULL when it is fed */
	struct header *header;
	struct tracepoints *tracepoints; /* NULL without tracepoint formats */
	bool tried_tracepoints;
	struct machine machine;
	struct session_stats stats;
	int threads;
	struct pipeline *pipeline;

	/* For live samples, which no recorder has unwound. It changes the sample as the recorder would have. */
	void (*add_runtime_frames)(void *runtimes, struct worker *worker, const struct event *event,
	                           struct sample *sample);
	void *runtimes;
};

/* `path` NULL means perf.data, or stdin when that is a pipe. */
struct session *session__open(const char *path, const struct session_options *options, struct dsos *dsos,
                              struct error *err);

/* Passes the whole recording through the consumer, then warns about anything lost, skipped or cut. */
int session__run(struct session *session, const struct consumer *consumer, struct error *err);
void session__delete(struct session *session);
DEFINE_GUARD(session, session__delete);

/* A session for live records. `header` describes them, and stays the caller's. */
struct session *session__new(struct header *header, const struct session_options *options, struct dsos *dsos);
void session__start(struct session *session, const struct consumer *consumer);

/* The session takes its own references to the chunk. A FINISHED_ROUND record is as good as session__end_round(). */
void session__feed(struct session *session, const struct record *record, struct chunk *chunk);

/* The same for records that are in no chunk. */
void session__feed_copies(struct session *session, const struct outbuf *records);

/* Says that every ring was drained. Releases the records up to the newest time of the round before. */
void session__end_round(struct session *session);

/* Waits until the consumer has seen all that was released. With `everything`, releases the rest first. */
int session__sync(struct session *session, bool everything, struct error *err);

/* For a session that runs without end, when it is in sync: frees the resolved frames. */
void session__forget_frames(struct session *session);

/* For an ordered consumer: ends the run early, as a failure when `err` is given. Others must pass NULL. */
void session__stop(struct session *session, const struct error *err);
bool session__is_stopped(const struct session *session);

/* The samples that the kernel dropped, whichever way the recording counts them. */
static inline u64 session__lost_samples(const struct session *session)
{
	return session->stats.lost_samples ? session->stats.lost_samples : session->stats.lost_records;
}

/* NULL for other events, and when the recording lacks the format. A pipe's formats arrive before its first sample. */
static inline const struct tracepoint *session__tracepoint(const struct session *session, const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT ? tracepoints__find(session->tracepoints, evsel->attr.config)
	                                                : NULL;
}

/* The field that weights the event's samples, or NULL. */
const struct tracepoint_field *session__weight_field(const struct session *session, const struct evsel *evsel);

/* The path of the sample's cgroup, and "DEVICE/0xINODE" of its cgroup namespace; NULL if unknown. For any thread. */
const char *session__cgroup(const struct session *session, const struct event *event, const struct sample *sample);
const char *session__cgroup_namespace(const struct session *session, const struct event *event);

/* A tracepoint sample's payload as text. Appends nothing for other samples. */
void worker__format_trace(struct worker *worker, const struct event *event, const struct sample *sample,
                          struct outbuf *out);
