/*
 * How each event's stacks are taken, and in what rings. The kernel reserves room for a whole copy in each sample,
 * however little of it the stack fills. Where that cannot be afforded, the default frequency gives way first, then the
 * size of the copies, and with -g then the copies themselves.
 */
#pragma once

#include "util/capture/sampling.h"

#define DEFAULT_FREQUENCY 4000

struct stack_plan {
	VEC(struct call_graph_choice) choices; /* by evsel; none is auto, and each dwarf has its size */
	size_t ring_size, copy_ring_size;
};

/* The events have their rates and fields. It may lower default frequencies, and sets evsel.copies_apart and
 * evsel.has_stand_in. */
int stack_plan__make(struct stack_plan *plan, const struct sampling *sampling, struct evlist *evlist, size_t cpus,
                     struct error *err);

static inline bool evsel__counts_occurrences(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT || evsel->attr.type == PERF_TYPE_BREAKPOINT ||
	       evsel__is_dummy(evsel) || evsel__is_off_cpu(evsel);
}
