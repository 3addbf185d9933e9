/* The tables that end timehist: totals for each task, and the idle time of each CPU. */
#pragma once

#include "util/base/statistics.h"
#include "util/cmd/sched/timehist-lines.h"

struct task_totals {
	struct accumulator runs;
	u64 migrations, sleep, iowait, preempt, delay;
};

/* What a worker has summed up of one task's turns. It does not serve --idle-hist. */
struct summary_note {
	struct task_totals totals;
	u64 first_time, last_time, idle, idle_turns;
};

/* Zero all but the options, the scheduler and the CPUs. */
struct summary {
	const struct timehist_options *options;
	const struct scheduler *scheduler;
	const int_vec *shown_cpus; /* empty for all */

	VEC(struct task_totals) tasks; /* by task index */
	VEC(struct cpu_totals) cpus;
	u64 first_time, last_time, idle_turns;

	/* Under --idle-hist: the call chains that CPUs went idle from. */
	struct interner chains;
	struct hashmap chain_indexes;
	VEC(struct idle_chain) idle_chains;
	struct outbuf scratch;
};

int summary__check_keys(const char *keys, struct error *err);

/* Every switch, shown or not, so that idle time can be charged to the task before it. */
void summary__see_switch(struct summary *summary, const struct sched_event *event, bool is_shown);

/* A turn that does not count for its task still counts for the CPU. Call it before summary__see_switch(). */
void summary__add_turn(struct summary *summary, const struct sched_event *event, const struct turn_times *times,
                       bool counts_for_task);
void summary_note__add_turn(struct summary_note *note, const struct sched_event *event, const struct turn_times *times,
                            bool counts_for_task);
void summary__add_note(struct summary *summary, const struct sched_task *task, const struct summary_note *note);
void summary__add_migration(struct summary *summary, const struct sched_task *task);
void summary__format(struct summary *summary, struct outbuf *out);
void summary__free(struct summary *summary);
