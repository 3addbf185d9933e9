/* Finds the scheduler's tracepoints in a recording, and the fields and state letters of the kernel that made it. */
#pragma once

#include "util/session/session.h"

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

/* Each event has up to three ids, so their offsets are at hand. */
struct id_field {
	const struct tracepoint_field *field;
	u32 offset;
};

struct task_fields {
	struct id_field tid;
	const struct tracepoint_field *comm, *prio;
};

/* How to read one evsel. Fields that it lacks are NULL. */
struct sched_format {
	enum sched_event_kind kind;
	const struct tracepoint *tracepoint; /* NULL for events of other types */
	u32 plain_size;                      /* a payload of this size has all ids, as the host's own 32-bit numbers */
	struct id_field context_tid;
	const struct tracepoint_field *context_flags;
	struct task_fields task, next;
	const struct tracepoint_field *state, *runtime, *from_cpu, *to_cpu;
};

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

char sched_decoder__find_state(struct sched_decoder *decoder, const struct sched_format *format,
                               const struct sample *sample, u64 state);

/* The state in which a switch leaves its task: R, S, D and so on. */
static inline char sched_decoder__state(struct sched_decoder *decoder, const struct sched_format *format,
                                        const struct sample *sample)
{
	const u64 state = field__number(format->state, sample);

	if (likely(state < USUAL_STATES && decoder->usual_letters[state]))
		return decoder->usual_letters[state];
	return sched_decoder__find_state(decoder, format, sample, state);
}

/* From a payload of the format's plain size. */
static inline s32 id_field__plain(struct id_field id, const struct sample *sample)
{
	return (s32)load_u32(sample->raw + id.offset);
}

static inline s32 sched_format__tid(const struct sched_format *format, struct id_field id, const struct sample *sample)
{
	return likely(sample->raw_size >= format->plain_size) ? id_field__plain(id, sample)
	                                                      : (s32)field__number(id.field, sample);
}
