/* The tables of -s and -S: each thread's calls, errors and times. */
#pragma once

#include "util/cli/table.h"
#include "util/cmd/trace/threads.h"

extern const struct table_column call_columns[];

/* Counts the thread's current call. `duration` may be UNKNOWN_TIME. */
void call_totals__add(struct traced_thread *thread, s64 result, u64 duration);
void call_totals__free(struct traced_thread *thread);
void call_totals__put(const struct traced_threads *threads, struct table_style style, bool with_errors,
                      struct outbuf *out);
