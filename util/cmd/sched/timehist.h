/* perf sched timehist: a line for each time that a task leaves a CPU, and a summary. */
#pragma once

#include "util/cli/table.h"
#include "util/session/filter.h"

struct timehist_options {
	struct filter_options filter; /* pids, tids, cpus and time */
	struct table_style style;     /* of the summary */
	const char *priorities;
	int max_stack; /* zero for no call chains */
	bool summary_only, with_summary, idle_only;
	bool wakeups, migrations, next, cpu_visual, state, priority;
};

int timehist__report(struct session *session, const struct timehist_options *options, struct error *err);
