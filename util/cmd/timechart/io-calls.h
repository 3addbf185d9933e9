/* The system calls that the I/O lanes show. */
#pragma once

#include "util/cmd/timechart/chart.h"

struct io_call {
	const char *name;
	enum slice_kind kind;
};

/* Ends with a NULL name. */
extern const struct io_call io_calls[];

/* NULL when the tracepoint is neither the entry to one nor the exit. */
const struct io_call *io_call__of(const struct tracepoint *tracepoint, bool *is_entry);
