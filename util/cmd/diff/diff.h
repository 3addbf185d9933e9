/* Recordings compared with a baseline: one profile of them all, and a table for each event that they share. */
#pragma once

#include "util/profile/pairing.h"
#include "util/report/table.h"
#include "util/session/analysis.h"

enum diff_method {
	DIFF_DELTA_ABS,
	DIFF_DELTA,
	DIFF_RATIO,
	DIFF_WEIGHTED,
};

/* As typed. */
struct diff_request {
	const char *const *inputs;
	u32 input_count;
	int baselines; /* so many of the first inputs are runs of the baseline */
	const char *sort;
	struct filter_options filter;
	enum diff_method method;
	u32 base_weight, new_weight;
	int order; /* the input whose column orders the rows */
	bool baseline_only, relative, show_period, show_formula, children;

	bool has_limit, limits_shares;
	double limit; /* percent of the baseline's total */
};

struct diff {
	const struct diff_request *request;
	struct profile *profile;
	struct key_list keys;
	struct field_keys fields;
	struct pairing pairing;
};

/* The argument of -c. */
int diff_request__parse_method(struct diff_request *request, const char *text, struct error *err);

/* Reads every input. Free the diff even on failure. */
int diff__load(struct diff *diff, const struct diff_request *request, struct analysis *analysis, struct error *err);
void diff__free(struct diff *diff);

/* With a column for each series. A table takes room for the whole profile, so free it before building the next. */
void diff__build_table(const struct diff *diff, const struct comparison *comparison, struct table *table);
