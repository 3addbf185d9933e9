/* perf ftrace latency: how long each call of a function takes, or the way from one event to another. */
#pragma once

#include "util/capture/target.h"
#include "util/cmd/ftrace/histogram.h"
#include "util/cmd/ftrace/probes.h"
#include "util/session/analysis.h"

struct timing_options {
	struct timed_function function;
	const char *events; /* "BEGIN,END", instead of a function */
	const char *output; /* a recording to make */
	struct target_options target;
	struct histogram_style style;
	struct analysis analysis;
	size_t ring_size;
	int stacks; /* how many to show */
};

/* Prints the result. `status` is the workload's, also on failure. */
int measure_latency(struct timing_options *options, const struct cli *cli, char *const *command, int *status,
                    struct error *err);
