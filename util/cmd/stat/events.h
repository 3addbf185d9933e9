/* Which events perf stat counts, and the options that choose them. */
#pragma once

#include "util/capture/target.h"

struct event_choice {
	struct evlist evlist;
	size_t last_argument_start;
	int detail;
	bool none, one_group, no_inherit, all_user, all_kernel;
};

extern const struct option event_choice_option_table[];

/* Adds the default and the detailed events, and makes every attr one for counting. */
int event_choice__complete(struct event_choice *choice, const struct target *target, struct error *err);
