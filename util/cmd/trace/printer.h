/*
 * Writes trace's lines. A call's line waits for its result. When another line is due first, the entry is printed alone,
 * and continued later.
 */
#pragma once

#include "util/cmd/trace/options.h"
#include "util/cmd/trace/threads.h"
#include "util/perf-data/output.h"

struct trace_printer {
	const struct trace_options *options;
	struct traced_threads *threads;
	struct output file;
	int fd;
	struct outbuf out;
	u64 base_time, lines;
	VEC(struct traced_thread *) waiting; /* whose entries are not printed yet, oldest first */
};

/* Opens -o, keeping a file that is there as FILE.old. The default is stderr. */
int trace_printer__open(struct trace_printer *printer, struct error *err);
int trace_printer__flush(struct trace_printer *printer, struct error *err);
void trace_printer__close(struct trace_printer *printer);

/* Whether --max-events have been printed. */
static inline bool trace_printer__is_full(const struct trace_printer *printer)
{
	return printer->options->most_events && printer->lines >= printer->options->most_events;
}

void trace_printer__hold_entry(struct trace_printer *printer, struct traced_thread *thread);

/* Prints the thread's entry, if it waits, because no result will come. */
void trace_printer__abandon_entry(struct trace_printer *printer, struct traced_thread *thread);

/* Prints the entries that began before `time`. Those whose contents are still due at `now` wait on. */
void trace_printer__release_entries(struct trace_printer *printer, u64 time, u64 now);

/*
 * Each begins a line, unless the printer is full and it returns false. The first ends with "= ". The second ends with
 * the thread's name.
 */
bool trace_printer__begin_result(struct trace_printer *printer, struct traced_thread *thread, u64 now, u64 duration);
bool trace_printer__begin_event(struct trace_printer *printer, struct traced_thread *thread, u64 now, u64 duration);
