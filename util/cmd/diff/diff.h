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
	const char *const *inputs; /* the first is the baseline */
	u32 input_count;
	const char *sort;
	struct filter_options filter;
	enum diff_method method;
	u32 base_weight, new_weight;
	int order; /* the input whose column orders the rows */
	bool baseline_only, relative, show_period;
};

struct diff {
	const struct diff_request *request;
	struct profile *profile;
	struct key_list keys;
	struct pairing pairing;
};

/* A row's difference from the baseline. */
struct change {
	double value; /* percentage points, a ratio (NaN without a baseline) or a weighted difference of periods */
	bool significant;
};

/* The argument of -c. */
int diff_request__parse_method(struct diff_request *request, const char *text, struct error *err);

/* Reads every input. Free the diff even on failure. */
int diff__load(struct diff *diff, const struct diff_request *request, struct analysis *analysis, struct error *err);
void diff__free(struct diff *diff);

/* With a column for each series. A table takes room for the whole profile, so free it before building the next. */
void diff__build_table(const struct diff *diff, const struct comparison *comparison, struct table *table);

struct change diff__change(const struct diff *diff, const struct table *table, u32 row, u32 column);

/* Whether the row's share rose by more than `points`, and by more than noise. */
bool table__share_rose(const struct table *table, u32 row, u32 column, double points);

static inline const struct series *table__series(const struct table *table, u32 column)
{
	return &table->profile->series.items[table->options.series[column]];
}

static inline double table__share(const struct table *table, u32 row, u32 column)
{
	return table__percent(table, table__sums(table, row, column)->self.period, column);
}
