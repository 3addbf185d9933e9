/* The metrics that were asked for, each as a formula on the events of a list. */
#pragma once

#include "util/event/evlist.h"
#include "util/metric/formula.h"

struct planned_metric {
	char *label;   /* the unit, if there is one, and the name */
	char *core;    /* the PMU, on a hybrid CPU; otherwise empty */
	formula steps; /* their events are evsel indexes */
	u32 event;     /* in whose row it stands */
};

struct event_role {
	u32_vec metrics; /* of its row */
	bool serves_metric;
};

/* A zeroed one is empty. */
struct metric_plan {
	VEC(struct planned_metric) metrics;
	VEC(struct event_role) roles; /* by evsel index, as far as any has one */
};

/* Copies `metric`, for the events that lie `offset` further on in the list. */
void metric_plan__add(struct metric_plan *plan, const struct planned_metric *metric, const struct evlist *evlist,
                      u32 offset);
void metric_plan__free(struct metric_plan *plan);

static inline struct event_role metric_plan__role(const struct metric_plan *plan, const struct evsel *evsel)
{
	return evsel->index < plan->roles.count ? plan->roles.items[evsel->index] : (struct event_role){ 0 };
}

void planned_metric__free(struct planned_metric *metric);
