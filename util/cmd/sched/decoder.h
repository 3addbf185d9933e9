/* Finds the scheduler's tracepoints in a recording, and the fields and state letters of the kernel that made it. */
#pragma once

#include "util/session/session.h"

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

/* How to read one evsel. Fields that it lacks are NULL. */
struct sched_format {
	enum sched_event_kind kind;
	const struct tracepoint *tracepoint; /* NULL for events of other types */
	const struct tracepoint_field *context_tid, *context_flags;
	struct task_fields task, next;
	const struct tracepoint_field *state, *runtime, *from_cpu, *to_cpu;
};

/* A zeroed one is empty. */
struct sched_decoder {
	VEC(struct sched_format) formats; /* by evsel index */
	bool has[SCHED_EVENT_KINDS];
	struct hashmap letters;
};

/* Describes all the events that the session has now. A pipe may bring more later. */
int sched_decoder__load(struct sched_decoder *decoder, const struct session *session, struct error *err);
void sched_decoder__free(struct sched_decoder *decoder);

/* The state in which a switch leaves its task: R, S, D and so on. */
char sched_decoder__state(struct sched_decoder *decoder, const struct sched_format *format,
                          const struct sample *sample);
