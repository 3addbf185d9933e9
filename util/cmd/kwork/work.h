/* Follows the kernel's interrupts, soft interrupts and work queues: when each piece of work was raised, and ran. */
#pragma once

#include "util/session/filter.h"

enum work_class {
	WORK_IRQ,
	WORK_SOFTIRQ,
	WORK_QUEUED,
	WORK_CLASS_COUNT,
};

enum work_step {
	WORK_RAISED,
	WORK_ENTERED,
	WORK_LEFT,
	WORK_STEP_COUNT,
};

/* Adds a bit for each class of a list. */
int work_classes__parse(u32 *classes, const char *list, struct error *err);

/* The tracepoints of those classes, or with zero of all, as -e takes them. */
void work_classes__put_events(u32 classes, struct outbuf *out);

struct work_options {
	u32 classes; /* zero for all */
	const char *name;
	struct filter_options filter; /* cpus and time */
	int max_stack;                /* zero for no callers */
	bool needs_delays;
};

/* One handler or work item, on one CPU. */
struct work {
	enum work_class class;
	u32 cpu, index;
	u64 id;
	const char *label; /* "(s)TIMER:1"; not escaped */
	bool is_wanted;
};

struct work_run {
	const struct work *work;
	u64 raised_at; /* zero when unknown */
	u64 entered_at, left_at;
	struct outbuf callers;
};

/* Zero it, and set the first three. */
struct work_tracker {
	const struct work_options *options;
	void (*see)(void *context, const struct work_run *run, struct outbuf *out);
	void *context;

	u64 events, lone_entries, lone_exits;
	u64 first_time, last_time; /* of entries and exits */

	VEC(struct work_format) formats; /* by evsel index */
	struct sample_filter filter;
	struct hashmap works, raised, running;
	struct arena arena;
	u32 work_count;
	bool started, failed;
	bool follows_tasks; /* so it lacks the runs in other tasks, which may have ended a delay */
	struct error error;
};

struct consumer work_tracker__consumer(struct work_tracker *tracker);

/* Counts what is still running among the lone entries. Fails if the recording lacks the events. */
int work_tracker__finish(struct work_tracker *tracker, const struct session *session, struct error *err);
void work_tracker__free(struct work_tracker *tracker);
