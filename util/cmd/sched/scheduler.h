/*
 * Follows the recorded scheduler: which task is on each CPU, and since when each task has slept, waited or run.
 * Every view of a schedule is an observer of it.
 */
#pragma once

#include "util/cmd/sched/decoder.h"

#define RECENT_TASKS 1024

/* From leaving a CPU to leaving one again. Times are zero when they are unknown or have not come yet. */
struct turn {
	u64 left_at, ready_at, started_at;
	u64 migrated_at; /* the last time before it started */
	char left_state;
};

/* On the CPUs that are summed. A delay lasts from being ready to running. */
struct task_sums {
	u64 runtime; /* as sched_stat_runtime charges it or, in a recording without that, from switch to switch */
	u64 delays, delay_sum, max_delay, max_end;
};

struct sched_task {
	u32 index;            /* in scheduler->tasks. A reused id is a new task. */
	s32 tid, pid, parent; /* pid and parent are -1 when unknown */
	const char *comm;     /* interned: a rename changes the address */
	u64 payload_name;     /* its hash when `comm` was last checked, or zero */
	struct turn turn;
	u64 seen_at; /* on its CPU */
	struct task_sums sums;
	u32 cpu;
	bool running, exited;
	bool has_reused_id; /* the earlier task may still be on a CPU */
};

struct sched_cpu {
	struct sched_task *current; /* NULL before its first event */
	struct sched_task *idle;
	u64 switched_at;
	u64 inferred_switches; /* since its last recorded one */
	bool has_switched;
};

struct sched_event {
	enum sched_event_kind kind;
	u64 time;
	u32 cpu;
	struct sched_task *current; /* the task that it happened in */
	struct sched_task *task;    /* switched out, woken, moved, charged or born */

	u64 runtime; /* only when it is charged */

	/* Only for a switch. task->turn is the one that ends, and next->turn has just started. */
	struct sched_task *next;
	char state;

	/* Only for a wake-up. It makes nothing ready when the task has not left its CPU yet, or is waiting for one. */
	bool makes_ready, in_interrupt;

	/* For the rest of its fields, and its call chain. */
	const struct sched_format *format;
	const struct sample *sample;
	const struct task_view *view; /* may be NULL without a chain */
	struct worker *worker;
	struct outbuf *out;
	void *note; /* of `task`, for a switch that is seen ahead. It begins zeroed. */
};

#define SCHED_ALL_KINDS ((1U << SCHED_EVENT_KINDS) - 1)

/* Lets the workers see most switches, ahead of the model. */
struct observer_ahead {
	/* On any thread, instead of `see`. The event has no worker. Its tasks have only a tid, a turn and an index. */
	void (*see_switch)(void *context, const struct sched_event *event);

	/* Takes the note that has been kept of a task. Returns what the drafts are to call it, which must last. */
	const void *(*take_note)(void *context, const struct sched_task *task, const void *note);

	/* Where those drafts belong among the others. By the time of their formatting, `labels` has that of each index.
	 */
	void (*put_drafts)(struct cursor drafts, const void *const *labels, struct outbuf *out);
	size_t note_size;
};

struct sched_observer {
	void *context;
	void (*see)(void *context, const struct sched_event *event); /* optional */

	/* Optional: a task's turn ends without a switch. It is known to have run until `time`. */
	void (*lose)(void *context, const struct sched_task *task, u64 time);

	/* Optional: before the first sample. A pipe tells of its events and CPUs only then. */
	int (*start)(void *context, const struct session *session, struct error *err);

	/* Optional; see consumer.format_draft. */
	void (*format_draft)(const void *context, struct cursor draft, struct outbuf *text);
	const struct observer_ahead *ahead; /* optional */
	const int_vec *summed_cpus;         /* NULL for all */
	u32 ignored_kinds;                  /* a bit for each that it need not see; never for switches */
	bool wants_other_events;            /* all tracepoints; the recording then need not have switches */
};

/* A zeroed one is ready to run. */
struct scheduler {
	struct sched_decoder decoder;
	struct sched_observer observer;

	/* The workers read those two, so what changes has cache lines of its own. */
	_Alignas(128) VEC(struct sched_task *) tasks;
	VEC(struct sched_cpu) cpus;
	u64 first_time, last_time; /* of the events that it follows */
	struct state_letters letters;
	struct sample digested; /* has a digest's time, CPU and payload */
	struct hashmap by_tid;
	struct sched_task *recent[RECENT_TASKS]; /* of those */
	struct interner comms;
	struct arena arena;
	u64 switches, missed_switches;
	bool started; /* the observer */
};

int scheduler__run(struct scheduler *scheduler, struct session *session, const struct sched_observer *observer,
                   struct error *err);

void scheduler__free(struct scheduler *scheduler);

static inline bool sched_task__is_idle(const struct sched_task *task)
{
	return !task->tid;
}

/* Zero when `since` is unknown, or later than `until`, as it is for an event out of order. */
static inline u64 time_since(u64 since, u64 until)
{
	return since && until > since ? until - since : 0;
}

/* Of equal delays, the one that was added first stays the longest. */
static inline void task_sums__add(struct task_sums *sums, struct task_sums more)
{
	if (more.delays && (!sums->delays || more.max_delay > sums->max_delay)) {
		sums->max_delay = more.max_delay;
		sums->max_end = more.max_end;
	}
	sums->runtime += more.runtime;
	sums->delays += more.delays;
	sums->delay_sum += more.delay_sum;
}

/* How many frames of a chain may be the scheduler's own, which say nothing and are left out. */
#define SCHEDULER_FRAMES 4

/* Appends up to `limit` functions as "inner <- outer", escaped for a terminal. It uses the frames' memos. */
void sched_event__put_callers(const struct sched_event *event, int limit, struct outbuf *out);

static inline bool sched_event__has_callers(const struct sched_event *event)
{
	return evsel__has_stacks(event->format->evsel) && !sched_task__is_idle(event->current);
}
