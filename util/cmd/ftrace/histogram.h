/* Durations, summed up in constant memory: in the buckets that are printed, and in finer ones for percentiles. */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/statistics.h"
#include "util/base/vec.h"

/* The numbers are in microseconds, or with `in_nanoseconds` in those. Without a range, the buckets double. */
struct histogram_style {
	int range, lowest, highest;
	bool in_nanoseconds, hide_empty;
};

/* A zeroed one with a style is empty. */
struct histogram {
	struct histogram_style style;
	struct accumulator durations;
	u64_vec buckets, fine_buckets;
};

int histogram_style__check(const struct histogram_style *style, struct error *err);

static inline u64 histogram_style__unit_ns(const struct histogram_style *style)
{
	return style->in_nanoseconds ? 1 : NSEC_PER_USEC;
}

void histogram__add(struct histogram *histogram, u64 ns);

/* Of one that is not empty: within 0.2% of the shortest duration that this share of them does not exceed. */
u64 histogram__percentile(const struct histogram *histogram, u64 per_thousand);
void histogram__format(const struct histogram *histogram, struct outbuf *out);
void histogram__free(struct histogram *histogram);
