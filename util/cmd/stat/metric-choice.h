/* The options that choose metrics, and the events that they add. */
#pragma once

#include "util/capture/target.h"
#include "util/cmd/stat/metric-plan.h"
#include "util/metric/binder.h"

struct metric_choice {
	string_vec lists; /* of -M */
	bool topdown, transaction, smi_cost;
	int topdown_level;
	bool no_group, no_merge;
	enum latency_choice latency;

	/* The command sets these. */
	const struct config *config;
	const char *core; /* the only core PMU to count on; or NULL */
	bool wants_default, counts_cgroups, may_warn;
};

extern const struct option metric_choice_option_table[];

static inline bool metric_choice__is_made(const struct metric_choice *choice)
{
	return choice->lists.count || choice->topdown || choice->transaction || choice->smi_cost ||
	       choice->wants_default;
}

/* Appends the events of the metrics to the list, in groups. */
int metric_choice__plan(const struct metric_choice *choice, const struct target *target, struct evlist *evlist,
                        struct metric_plan *plan, struct error *err);

/* Its second half. The steps of `metrics` still have the binder's numbers for events, and are changed. */
void metric_choice__group(const struct metric_choice *choice, const struct metric_binder *binder,
                          struct planned_metric *metrics, size_t count, struct evlist *evlist);
