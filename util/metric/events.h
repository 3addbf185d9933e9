/* The events that formulas name, each once, ready to be copied into an event list. */
#pragma once

#include "util/metric/definitions.h"

struct metric_event {
	struct evlist evsels;   /* one for each of its PMUs */
	const struct pmu *core; /* NULL unless it takes a counter there */
	s64 leader;             /* what has to lead its group, which may be itself; or -1 */
	bool needs_cpus;        /* it is meant for one kind of core, but would follow a task to all */
};

/* A zeroed one is empty. */
struct metric_events {
	VEC(struct metric_event) all;
	struct interner attrs; /* numbered as the events are */
};

/* Where a name stands. */
struct name_scope {
	const struct definitions *set;
	const struct pmu *core; /* or NULL */
	bool is_built_in;
};

/* Returns the event's number, or -1. */
s64 metric_events__add(struct metric_events *events, const struct name_scope *scope, const char *text,
                       struct error *err);
void metric_events__free(struct metric_events *events);

/* What the files say of the retirement latency that `text` asks for. If it asks for none, `is_latency` is false. */
const struct definition *find_latency(const struct name_scope *scope, const char *text, bool *is_latency);
