/* Runs one of the kernel's function tracers on a target, and reads its text. */
#pragma once

#include "util/capture/target.h"
#include "util/cmd/ftrace/instance.h"

#define FUNCTION_TRACER "function"
#define GRAPH_TRACER "function_graph"

struct tracer_options {
	const char *tracer; /* NULL for the graph tracer, if the kernel has it */
	struct target_options target;
	string_vec functions, skipped_functions, graphs, skipped_graphs;
	u64 buffer_size;
	int delay_ms, depth, threshold_us;
	u64 switches; /* a bit for each word of --func-opts and --graph-opts that was given */
	bool inherit;
};

/* A list of words such as "noirqs,depth=3", for that tracer. */
int tracer_options__parse(struct tracer_options *options, const char *tracer, const char *words, struct error *err);
void tracer_options__free(struct tracer_options *options);

struct trace_reader {
	void *context;

	/* Gets whole lines, which it may cut up. */
	int (*read)(void *context, char *lines, struct error *err);
};

/* Ends with the command or the target, or at Ctrl-C. `status` is the command's, also on failure. */
int tracer__run(const struct tracer_options *options, char *const *command, const struct trace_reader *reader,
                int *status, struct error *err);

/* Appends the functions that can be traced. `filter` is one of perf probe's. */
int tracer__list_functions(const char *filter, struct outbuf *out, struct error *err);
