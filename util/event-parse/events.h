/* The syntax of -e and --filter. Documentation/perf-events.adoc describes it. */
#pragma once

#include "util/event/evlist.h"

/*
 * Appends the events of one -e argument, each with its name, attr.type, the config fields, what its modifiers and
 * terms set, and its `request`. Sampling fields are otherwise left for the command to fill. On failure it
 * appends nothing.
 */
int parse_events(struct evlist *evlist, const char *text, struct error *err);

/* Appends a copy of what parse_events() made of one event, but in no group and on these CPUs. */
struct evsel *evlist__add_copy(struct evlist *evlist, const struct evsel *original, const int_vec *cpus);

/* ANDs `filter` onto the evsels from index `first` on, which the last -e added. They must be tracepoints. */
int parse_filter(struct evlist *evlist, size_t first, const char *filter, struct error *err);

/* The argument of -j, such as "any_call,u", as branch_sample_type bits. */
int parse_branch_filter(const char *text, u64 *branch_sample_type, struct error *err);
