/* How a row of a diff's table differs from the baseline, whose runs are the table's first columns. */
#pragma once

#include "util/cmd/diff/diff.h"

/* In place of a row: all samples that pass the filters. */
#define TOTAL_ROW UINT32_MAX

/* A row in one recording, or summed over several. */
struct cost {
	struct weight own, total;
	u32 runs;
};

struct change {
	double value; /* percentage points, a ratio (NaN without a baseline) or a weighted difference of periods */
	bool significant;
};

struct cost table__cost(const struct table *table, u32 row, u32 column);
struct cost diff__baseline(const struct diff *diff, const struct table *table, u32 row);

/* By the request's method. */
double diff__change_value(const struct diff *diff, const struct table *table, u32 row, u32 column);
struct change diff__change(const struct diff *diff, const struct table *table, u32 row, u32 column);

/* By how many percent of the baseline's total the row rose, if that is above the limit and the noise; else zero. */
double diff__regression(const struct diff *diff, const struct table *table, u32 row, u32 column);

static inline const struct series *table__series(const struct table *table, u32 column)
{
	return &table->profile->series.items[table->options.series[column]];
}

static inline double cost__share(struct cost cost)
{
	return cost.total.period ? 100.0 * (double)cost.own.period / (double)cost.total.period : 0;
}

/* The event count of an average run. */
static inline double cost__period(struct cost cost)
{
	return (double)cost.own.period / cost.runs;
}
