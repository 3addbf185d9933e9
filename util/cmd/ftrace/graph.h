/* The durations in the text of the kernel's function_graph tracer, and their sums for each function. */
#pragma once

#include "util/base/interner.h"
#include "util/cli/table.h"
#include "util/cmd/ftrace/tracer.h"

typedef void timed_call_fn(void *context, const char *function, u64 ns);

/* If the line ends a call, passes that on. It is cut up in place. */
void graph__read_line(char *line, timed_call_fn *take, void *context);

/* Completes the options for that, and then is as tracer__run(). */
int graph__time_calls(struct tracer_options *options, char *const *command, timed_call_fn *take, void *context,
                      int *status, struct error *err);

struct function_time {
	const char *name;
	u64 count;
	double total_us, mean_us, longest_us;
};

/* A zeroed one is empty. */
struct function_times {
	struct interner names;
	VEC(struct function_time) rows;
};

extern const struct table_column function_time_columns[];

void function_times__add(void *function_times, const char *function, u64 ns);

/* No more can be added after this. */
void function_times__format(struct function_times *times, const struct table_style *style, struct outbuf *out);
void function_times__free(struct function_times *times);
