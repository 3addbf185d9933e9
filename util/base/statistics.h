/* Shares, and the mean and spread of a series of values. */
#pragma once

#include <math.h>

#include "util/base/base.h"

/* Zero when the whole is. */
static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Welford's running sums. A zeroed one is empty. */
struct spread {
	u64 count;
	double mean, squares; /* the sum of the squared distances from the mean */
};

static inline void spread__add(struct spread *spread, double value)
{
	const double distance = value - spread->mean;

	spread->mean += distance / (double)++spread->count;
	spread->squares += distance * (value - spread->mean);
}

/* The standard error of the mean. */
static inline double spread__error(const struct spread *spread)
{
	const double count = (double)spread->count;

	return count < 2 ? 0 : sqrt(spread->squares / (count - 1) / count);
}

/* The same, as a percentage of the mean. */
static inline double spread__percent(const struct spread *spread)
{
	return spread->mean > 0 ? 100 * spread__error(spread) / spread->mean : 0;
}

/* The count, sum and extremes of whole numbers, such as durations. A zeroed one is empty. */
struct accumulator {
	u64 count, sum, min, max;
	unsigned __int128 squares __attribute__((packed, aligned(8))); /* exact, so the order does not matter */
};

static inline void accumulator__add(struct accumulator *values, u64 value)
{
	values->min = values->count++ ? MIN(values->min, value) : value;
	values->max = MAX(values->max, value);
	values->sum += value;
	values->squares += (unsigned __int128)value * value;
}

static inline void accumulator__merge(struct accumulator *values, const struct accumulator *more)
{
	if (!more->count)
		return;
	values->min = values->count ? MIN(values->min, more->min) : more->min;
	values->max = MAX(values->max, more->max);
	values->sum += more->sum;
	values->squares += more->squares;
	values->count += more->count;
}

static inline double accumulator__mean(const struct accumulator *values)
{
	return values->count ? (double)values->sum / (double)values->count : 0;
}

/* As spread__percent(). */
static inline double accumulator__error_percent(const struct accumulator *values)
{
	const unsigned __int128 square = (unsigned __int128)values->sum * values->sum;
	const u64 count = MAX(values->count, 1);

	/* Only a sum that has overflowed makes it negative. */
	const double squares =
		(double)(__int128)(values->squares - square / count) - (double)(square % count) / (double)count;

	return spread__percent(&(struct spread){ values->count, accumulator__mean(values), MAX(squares, 0.0) });
}
