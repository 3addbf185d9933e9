/* Finds the scheduler's tracepoints in a recording, and the fields and state letters of the kernel that made it. */
#pragma once

#include "util/session/digester.h"

/* Larger numbers come from damaged samples. */
#define SCHED_MAX_CPUS 16384

/* The bits that kernels since 4.14 report. */
#define USUAL_STATES 512

enum sched_event_kind {
	SCHED_EVENT_OTHER,
	SCHED_EVENT_SWITCH,
	SCHED_EVENT_WAKEUP,
	SCHED_EVENT_MIGRATION,
	SCHED_EVENT_RUNTIME,
	SCHED_EVENT_FORK,
	SCHED_EVENT_KINDS,
};

struct task_fields {
	const struct tracepoint_field *tid, *comm, *prio;
};

/* Where a payload has the digest's fields, if they have their usual sizes and our byte order. Absent ones are at zero.
 */
struct plain_layout {
	u32 least_size; /* UINT32_MAX if they do not */
	u16 own_tid, tid, next_tid, name, next_name, value;
	bool has_name, has_next_name; /* of a fixed size */
	u64 value_mask;
};

/* How to read one evsel. Fields that it lacks are NULL. */
struct sched_format {
	enum sched_event_kind kind;
	const struct evsel *evsel;
	const struct tracepoint *tracepoint; /* NULL for events of other types */
	struct plain_layout plain;
	const struct tracepoint_field *context_tid;
	struct task_fields task, next;
	const struct tracepoint_field *value; /* for the digest */
	const struct tracepoint_field *from_cpu, *to_cpu;
};

/* What the model needs of a sample. */
struct __attribute__((may_alias)) sched_digest {
	u64 time;
	u64 value;           /* a switch's state, the run time that is charged, or a wake-up's common_flags */
	u64 name, next_name; /* hashes; zero if unknown */
	const u8 *payload;
	s32 own_tid, tid,
		next_tid; /* the kernel's own. The sample's belong to the recorder's namespace, and end at exit. */
	s32 pid;          /* the sample's */
	u16 payload_size, cpu, format;
	u8 kind;
	bool has_own_pid;
};

_Static_assert(sizeof(struct sched_digest) <= sizeof(struct digest), "the model's digest is too large");

/* For the digester. It leaves the samples of other events, and damaged ones. */
size_t sched_formats__digest(const void *formats, const struct queued_record *records, size_t count,
                             struct digest *digests);

/* A zeroed one is empty. */
struct sched_decoder {
	VEC(struct sched_format) formats; /* by evsel index */
	bool has[SCHED_EVENT_KINDS];
	struct hashmap letters;
	char usual_letters[USUAL_STATES]; /* zero until known */
};

/* Describes all the events that the session has now. A pipe may bring more later. */
int sched_decoder__load(struct sched_decoder *decoder, const struct session *session, struct error *err);
void sched_decoder__free(struct sched_decoder *decoder);

/* Of any sample with a payload, on a CPU below SCHED_MAX_CPUS. The digest's `format` is not to be used. */
void sched_decoder__digest(const struct sched_decoder *decoder, const struct evsel *evsel, const struct sample *sample,
                           struct digest *to);

char sched_decoder__find_state(struct sched_decoder *decoder, const struct sched_format *format,
                               const struct sample *sample, u64 state);

/* The state in which a switch leaves its task: R, S, D and so on. */
static inline char sched_decoder__state(struct sched_decoder *decoder, const struct sched_format *format,
                                        const struct sample *sample, u64 state)
{
	if (likely(state < USUAL_STATES && decoder->usual_letters[state]))
		return decoder->usual_letters[state];
	return sched_decoder__find_state(decoder, format, sample, state);
}
