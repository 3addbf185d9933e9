/* Finds what an event's name means. One name may give many events: a wildcard, or a PMU for each kind of CPU. */
#pragma once

#include "util/event-parse/modifiers.h"
#include "util/event-parse/syntax.h"
#include "util/event/evlist.h"
#include "util/pmu/pmu.h"

struct resolved_event {
	struct evsel *evsel;
	struct modifiers modifiers;        /* not yet applied: a group may add to them */
	const struct event_syntax *syntax; /* where it came from */
	const struct pmu *sibling;         /* its PMU, when that is one of several alike, which no group can span */
};

/* A zeroed one is ready. */
struct event_resolver {
	VEC(struct resolved_event) events;
	struct evlist storage; /* owns their evsels */
	pmu_list pmus;
	bool pmus_scanned;
};

/* Appends to `events`. */
int event_resolver__add(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err);
void event_resolver__free(struct event_resolver *resolver);

/* Leaves bp_len zero when no length is given. For a symbol, bp_addr holds the offset from it. */
int breakpoint__parse(const struct event_syntax *syntax, struct evsel *evsel, struct error *err);

/*
 * `pmu` supplies terms and events of its own, and may be NULL. A term that names one of its events is applied
 * first, so the others override that event's values wherever they stand.
 */
int terms__apply(const struct term *terms, const struct pmu *pmu, struct evsel *evsel, struct error *err);
