/* Which events perf stat counts, and the options that choose them. */
#pragma once

#include "util/cmd/stat/metric-choice.h"

struct event_choice {
	struct evlist evlist;
	size_t last_argument_start;
	struct metric_choice metrics;
	const char *pmu;    /* of several alike, the one to count on */
	string_vec cgroups; /* lists of those to count everything in, one by one */
	int detail;
	bool none, one_group, no_inherit, all_user, all_kernel;
};

extern const struct option event_choice_option_table[];

/* Adds the default and the detailed events and those of metrics, and makes every attr one for counting. */
int event_choice__complete(struct event_choice *choice, const struct target *target, struct metric_plan *plan,
                           struct error *err);
void event_choice__free(struct event_choice *choice);

/* The names of the cgroups that the lists of --for-each-cgroup match, each once. */
int cgroups__match(const string_vec *lists, string_vec *names, struct error *err);
