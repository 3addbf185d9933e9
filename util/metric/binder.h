/* Turns a metric's text into a formula on this machine's events. Other metrics that it names become part of it. */
#pragma once

#include "util/metric/events.h"
#include "util/metric/formula.h"

struct metric_binder {
	/* The caller sets these. */
	const struct definitions *set;
	const int_vec *cpus; /* those that are counted; NULL when tasks are */

	struct metric_events events; /* `a` of a step is a number of these, and `b` is how many evsels that one has */
	struct formula_pool pool;
	struct interner texts; /* names, and why they have no value */
	struct hashmap known;  /* steps, from 1, by metric or name, and core */
};

/* The step that gives the metric, in its unit. Cores that it makes no difference to get the same. */
u32 metric_binder__bind(struct metric_binder *binder, const struct definition *metric, const struct pmu *core);

/* Fills the empty `steps`, or says why this machine cannot compute them. Free them even then. */
int metric_binder__extract(const struct metric_binder *binder, u32 result, formula *steps, struct error *err);
void metric_binder__free(struct metric_binder *binder);
