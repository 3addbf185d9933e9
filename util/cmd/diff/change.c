#include "util/cmd/diff/change.h"

#include <math.h>

#include "util/base/statistics.h"
#include "util/cmd/diff/noise.h"

/* Standard deviations. Student's t at the level of the other tests would pass a doubling against three runs. */
#define SPREAD_LIMIT 3

static double mean_period(struct weight weight)
{
	return (double)weight.period / (double)weight.count;
}

struct cost table__cost(const struct table *table, u32 row, u32 column)
{
	struct cost cost = { .total = table->totals[column], .runs = 1 };

	if (row == TOTAL_ROW) {
		for (u32 each = 0; each < table->rows.count; each++)
			weight__add(&cost.own, table__sums(table, each, column)->self);
		return cost;
	}

	const struct row_sums *sums = table__sums(table, row, column);
	const struct weight all = table__series(table, column)->total;

	/* The table keeps no count of the callees' samples, so they are taken to have the mean period. */
	cost.own = sums->self;
	if (sums->children > cost.own.period) {
		cost.own.count += (u64)fmax(1, round((double)(sums->children - cost.own.period) / mean_period(all)));
		cost.own.period = sums->children;
	}
	return cost;
}

struct cost diff__baseline(const struct diff *diff, const struct table *table, u32 row)
{
	struct cost sum = { 0 };

	while (sum.runs < table->options.series_count &&
	       table__series(table, sum.runs)->input < (u32)diff->request->baselines) {
		const struct cost run = table__cost(table, row, sum.runs++);

		weight__add(&sum.own, run.own);
		weight__add(&sum.total, run.total);
	}
	return sum;
}

/* Whether one more run of the baseline would hardly measure `value`. A single run has no spread. */
static bool is_beyond_spread(const struct table *table, u32 row, u32 runs, double (*measure)(struct cost), double value)
{
	struct spread spread = { 0 };

	for (u32 run = 0; run < runs; run++)
		spread__add(&spread, measure(table__cost(table, row, run)));
	return runs == 1 ||
	       fabs(value - spread.mean) > SPREAD_LIMIT * sqrt(spread.squares / (runs - 1) * (1 + 1.0 / runs));
}

static bool shares_differ(const struct table *table, u32 row, u32 column, struct cost base)
{
	const struct cost cost = table__cost(table, row, column);

	/* With children, a row may hold samples that a relative total leaves out. */
	return proportions_differ(base.own.count, MAX(base.own.count, base.total.count), cost.own.count,
	                          MAX(cost.own.count, cost.total.count)) &&
	       is_beyond_spread(table, row, base.runs, cost__share, cost__share(cost));
}

static bool periods_differ(const struct table *table, u32 row, u32 column, struct cost base, double weight)
{
	const struct cost cost = table__cost(table, row, column);
	const double base_worth = mean_period(base.own.count ? base.own : table__series(table, 0)->total) / base.runs;
	const double worth = mean_period(cost.own.count ? cost.own : table__series(table, column)->total);

	return amounts_differ(base.own.count, base_worth, cost.own.count, worth * weight) &&
	       is_beyond_spread(table, row, base.runs, cost__period, cost__period(cost) * weight);
}

double diff__change_value(const struct diff *diff, const struct table *table, u32 row, u32 column)
{
	const struct diff_request *request = diff->request;
	const struct cost base = diff__baseline(diff, table, row), cost = table__cost(table, row, column);

	if (request->method == DIFF_RATIO)
		return base.own.period ? cost__period(cost) / cost__period(base) : NAN;
	if (request->method == DIFF_WEIGHTED)
		return cost__period(cost) * request->new_weight - cost__period(base) * request->base_weight;
	return cost__share(cost) - cost__share(base);
}

struct change diff__change(const struct diff *diff, const struct table *table, u32 row, u32 column)
{
	const struct diff_request *request = diff->request;
	const struct cost base = diff__baseline(diff, table, row);

	/* Ratios and weighted differences compare event counts, which can double while every share stays the same. */
	return (struct change){
		.value = diff__change_value(diff, table, row, column),
		.significant = request->method == DIFF_RATIO || request->method == DIFF_WEIGHTED
		                       ? periods_differ(table, row, column, base,
		                                        (double)request->new_weight / request->base_weight)
		                       : shares_differ(table, row, column, base),
	};
}

double diff__regression(const struct diff *diff, const struct table *table, u32 row, u32 column)
{
	const struct cost base = diff__baseline(diff, table, row), cost = table__cost(table, row, column);
	const bool by_share = diff->request->limits_shares;
	const double rise =
		by_share ? cost__share(cost) - cost__share(base)
			 : 100 * (cost__period(cost) - cost__period(base)) * base.runs / (double)base.total.period;

	/* Rounding must not lift a rise of exactly the limit above it. */
	if (!(rise > diff->request->limit + 1e-9))
		return 0;
	return (by_share ? shares_differ(table, row, column, base) : periods_differ(table, row, column, base, 1)) ? rise
	                                                                                                          : 0;
}
