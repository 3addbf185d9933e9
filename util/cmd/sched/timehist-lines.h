/* The text of timehist's lines. Whoever follows the scheduler only puts down a draft of each. */
#pragma once

#include "util/cmd/sched/scheduler.h"
#include "util/cmd/sched/views.h"

#define TIMEHIST_NAME_WIDTH 30

/* A task's turn, or the part of it that lies in --time. */
struct turn_times {
	u64 end;
	u64 wait; /* off the CPU, the delay included */
	u64 delay, run;
	u64 pre_migration; /* the part of the delay before it was moved to this CPU */
};

/* Zero all but the options and the scheduler. */
struct timehist_lines {
	const struct timehist_options *options;
	const struct scheduler *scheduler;
	VEC(const struct task_label *) labels; /* by task index */
	struct arena arena;
	struct outbuf scratch;
};

void timehist_lines__put_header(const struct timehist_lines *lines, struct outbuf *out);
void timehist_lines__put_switch(struct timehist_lines *lines, const struct sched_event *event,
                                const struct turn_times *times);

/* For struct observer_ahead. */
const struct task_label *timehist_lines__label(struct timehist_lines *lines, const struct sched_task *task);
void timehist_lines__put_drafts(struct cursor drafts, const void *const *labels, struct outbuf *out);

/* A wake-up or a migration. */
void timehist_lines__put_note(struct timehist_lines *lines, const struct sched_event *event);

/* On any thread. */
void timehist_lines__format(const struct timehist_options *options, struct cursor draft, struct outbuf *out);
void timehist_lines__free(struct timehist_lines *lines);

/* "comm[tid]", or "comm[tid/pid]" for a process's further threads. Not escaped; the caller frees it. */
char *sched_task__label(const struct sched_task *task);

/* Milliseconds with three decimals, right-aligned in `width` columns. */
void put_milliseconds(struct outbuf *out, u64 ns, int width);
