/* The subcommands of perf sched that read a recording. */
#pragma once

#include "util/cli/table.h"
#include "util/session/filter.h"
#include "util/session/session.h"

struct latency_options {
	struct table_style style;
	const char *cpus; /* as typed; NULL for all */
	bool per_task;    /* do not merge tasks of one name */
};

int latency__report(struct session *session, const struct latency_options *options, struct error *err);

/* A line for each time that a task leaves a CPU, and a summary. */
struct timehist_options {
	struct filter_options filter; /* pids, tids, cpus and time */
	struct table_style style;     /* of the summary */
	const char *priorities;
	int max_stack; /* zero for no call chains */
	bool summary_only, with_summary, idle_only;
	bool wakeups, migrations, next, cpu_visual, state, priority, pre_migrations;
};

int timehist__report(struct session *session, const struct timehist_options *options, struct error *err);

/* Lists are as typed, or NULL. */
struct cpu_map_options {
	const char *cpus, *color_cpus, *color_pids, *task_names;
	bool compact, fuzzy_names, color;
};

int cpu_map__report(struct session *session, const struct cpu_map_options *options, struct error *err);

/* Zero rounds means until perf is interrupted. */
int replay__run(struct session *session, int rounds, struct error *err);
