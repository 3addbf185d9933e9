/* perf sched map: a column for each CPU, and a line for each switch. */
#pragma once

#include "util/session/session.h"

/* Lists are as typed, or NULL. */
struct cpu_map_options {
	const char *cpus, *color_cpus, *color_pids, *task_names;
	bool compact, fuzzy_names, color;
};

int cpu_map__report(struct session *session, const struct cpu_map_options *options, struct error *err);
