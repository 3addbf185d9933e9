/* What a recording says of each CPU and task, as slices of time. */
#pragma once

#include "util/cmd/sched/scheduler.h"
#include "util/cmd/timechart/timechart.h"

enum slice_kind {
	SLICE_RUNNING, /* the value is the CPU */
	SLICE_WAITING,
	SLICE_BLOCKED,
	SLICE_SLEEPING,
	SLICE_BUSY,       /* the value is the task's index */
	SLICE_IDLE_STATE, /* the value is the C-state */
	SLICE_FREQUENCY,  /* the value is in kHz */
	SLICE_READ,       /* from here on, the value is what a system call returned */
	SLICE_WRITE,
	SLICE_RECEIVE,
	SLICE_SEND,
	SLICE_SYNC,
	SLICE_POLL,
	SLICE_FAILED,
	SLICE_KINDS,
};

struct slice {
	u64 start, end;
	s64 value;
	const char *note; /* a call chain or a system call's name; may be NULL */
	enum slice_kind kind;
	s32 fd;
};

/* In time order. */
typedef VEC(struct slice) slice_vec;

struct wakeup {
	u64 time;
	const struct sched_task *waker; /* NULL for an interrupt */
	const char *callers;
};

struct task_lane {
	slice_vec states, calls;
	VEC(struct wakeup) wakeups;
	u64 run_time, call_time;
	const char *left_in; /* the call chain of its last switch */
	struct slice open_call;
};

struct cpu_lane {
	slice_vec runs, idle_states, frequencies;
	struct slice open_idle_state, open_frequency;
};

/* Zero all but the options. */
struct chart {
	const struct timechart_options *options;
	struct scheduler scheduler;
	VEC(struct task_lane) tasks; /* by task index */
	VEC(struct cpu_lane) cpus;

	VEC(struct chart_source) sources; /* by evsel index */
	bool has_content;
	struct interner notes;
	struct outbuf scratch;
};

int chart__read(struct chart *chart, struct session *session, struct error *err);
void chart__free(struct chart *chart);

/* `cpus` and `tasks` are the lanes to draw, from the top. */
void chart__draw(const struct chart *chart, const int_vec *cpus, const u32_vec *tasks, struct outbuf *out);

struct io_call {
	const char *name;
	enum slice_kind kind;
};

/* Ends with a NULL name. */
extern const struct io_call io_calls[];

/* NULL when the tracepoint is neither the entry to one nor the exit. */
const struct io_call *io_call__of(const struct tracepoint *tracepoint, bool *is_entry);
