/* perf sched latency: how long each task waited for a CPU. */
#pragma once

#include "util/cli/table.h"
#include "util/session/session.h"

struct latency_options {
	struct table_style style;
	const char *cpus; /* as typed; NULL for all */
	bool per_task;    /* do not merge tasks of one name */
};

int latency__report(struct session *session, const struct latency_options *options, struct error *err);
