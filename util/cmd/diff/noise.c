#include "util/cmd/diff/noise.h"

#include <math.h>

/* How many of `hits` samples fall to the first of two recordings, if the two are alike. */
struct distribution {
	double (*log_probability)(const struct distribution *distribution, double count);
	double hits, least, most, mean;
	double first, second; /* what the odds follow from: the totals, or the chances of one sample */
};

static double log_factorial(double n)
{
	int sign;

	return lgamma_r(n + 1, &sign);
}

static double log_choose(double n, double k)
{
	return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

static double hypergeometric(const struct distribution *of, double count)
{
	return log_choose(of->first, count) + log_choose(of->second, of->hits - count) -
	       log_choose(of->first + of->second, of->hits);
}

static double binomial(const struct distribution *of, double count)
{
	return log_choose(of->hits, count) + count * log(of->first) + (of->hits - count) * log(of->second);
}

/* Sums the tail from `count` outwards, where the terms only shrink. */
static bool is_unlikely(const struct distribution *distribution, u64 count)
{
	const s64 step = (double)count < distribution->mean ? -1 : 1;
	double tail = 0;

	for (s64 at = (s64)count; (double)at >= distribution->least && (double)at <= distribution->most; at += step) {
		const double term = exp(distribution->log_probability(distribution, (double)at));

		tail += term;
		if (2 * tail >= SIGNIFICANCE_LEVEL)
			return false;
		if (term <= tail * 1e-12)
			break;
	}
	return true;
}

bool proportions_differ(u64 a, u64 a_total, u64 b, u64 b_total)
{
	if (!a_total || !b_total)
		return false;

	const double hits = (double)(a + b), first = (double)a_total, second = (double)b_total;
	const struct distribution distribution = {
		.log_probability = hypergeometric,
		.hits = hits,
		.least = fmax(0, hits - second),
		.most = fmin(hits, first),
		.mean = hits * first / (first + second),
		.first = first,
		.second = second,
	};

	return is_unlikely(&distribution, a);
}

bool amounts_differ(u64 a, double a_worth, u64 b, double b_worth)
{
	if (!(a_worth > 0 && b_worth > 0))
		return false;

	const double hits = (double)(a + b), both = a_worth + b_worth;
	const struct distribution distribution = {
		.log_probability = binomial,
		.hits = hits,
		.most = hits,
		.mean = hits * b_worth / both,
		.first = b_worth / both,
		.second = a_worth / both,
	};

	return is_unlikely(&distribution, a);
}
