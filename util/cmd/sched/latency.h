/* perf sched latency: how long each task waited for a CPU. */
#pragma once

#include "util/session/session.h"

struct latency_options {
	const char *sort, *cpus; /* as typed; NULL for the default */
	bool per_task;           /* do not merge tasks of one name */
};

int latency__report(struct session *session, const struct latency_options *options, struct error *err);
