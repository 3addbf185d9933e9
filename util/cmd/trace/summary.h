/* The tables of -s and -S: each thread's calls, errors and times. */
#pragma once

#include "util/cmd/trace/options.h"
#include "util/cmd/trace/threads.h"

extern const struct table_column call_columns[];

/* `duration` may be UNKNOWN_TIME. */
void call_totals__add(struct traced_thread *thread, const struct call *call, s64 result, u64 duration);
void call_totals__free(struct traced_thread *thread);
void call_totals__put(const struct traced_threads *threads, const struct trace_options *options, struct outbuf *out);
