#include "util/cmd/ftrace/histogram.h"

/* Between the first bucket, which starts at zero, and the last, which has no end. */
#define USUAL_BUCKETS 20
#define MOST_BUCKETS 10000
#define BAR_WIDTH 46

/* A fine bucket holds the durations with the same length and the same leading bits. */
#define FINE_BITS 8

static u64 inner_buckets(const struct histogram_style *style)
{
	if (!style->highest)
		return USUAL_BUCKETS;
	return ALIGN_UP((u64)(style->highest - style->lowest), (u64)style->range) / (u64)style->range;
}

int histogram_style__check(const struct histogram_style *style, struct error *err)
{
	if (!style->range && (style->lowest || style->highest))
		return error__set(err, "--min-latency and --max-latency need --bucket-range.");
	if (style->highest && style->highest <= style->lowest)
		return error__set(err, "--max-latency must be above --min-latency.");
	if (inner_buckets(style) > MOST_BUCKETS)
		return error__set(err, "that makes %" PRIu64 " buckets, and the limit is %d. Raise --bucket-range.",
		                  inner_buckets(style), MOST_BUCKETS);
	return 0;
}

static u64 bucket_start(const struct histogram_style *style, u64 index)
{
	if (!index || !style->range)
		return BIT(index) / 2;

	const u64 start = (u64)style->lowest + (index - 1) * (u64)style->range;

	return style->highest ? MIN(start, (u64)style->highest) : start;
}

static int bit_length(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static u64 bucket_of(const struct histogram_style *style, u64 value)
{
	const u64 last = inner_buckets(style) + 1;

	if (value >= bucket_start(style, last))
		return last;
	if (!style->range)
		return (u64)bit_length(value);
	return value < (u64)style->lowest ? 0 : 1 + (value - (u64)style->lowest) / (u64)style->range;
}

void histogram__add(struct histogram *histogram, u64 ns)
{
	const u64 bucket = bucket_of(&histogram->style, ns / histogram_style__unit_ns(&histogram->style));
	const int shift = bit_length(ns >> (FINE_BITS + 1));

	accumulator__add(&histogram->durations, ns);
	++*vec_item_for(&histogram->buckets, bucket);
	++*vec_item_for(&histogram->fine_buckets, ((u64)shift << FINE_BITS) + (ns >> shift));
}

u64 histogram__percentile(const struct histogram *histogram, u64 per_thousand)
{
	const u64 rank = ALIGN_UP(histogram->durations.count * per_thousand, 1000) / 1000;
	u64 index = 0;

	for (u64 seen = histogram->fine_buckets.items[0]; seen < rank;)
		seen += histogram->fine_buckets.items[++index];

	const u64 shift = MAX(index >> FINE_BITS, UINT64_C(1)) - 1;
	const u64 middle = ((index - (shift << FINE_BITS)) << shift) + BIT(shift) / 2;

	if (rank == histogram->durations.count)
		return histogram->durations.max;
	return MAX(histogram->durations.min, MIN(middle, histogram->durations.max));
}

/* As upstream labels them: the doubling buckets call 1,024 of a unit the next one. */
static void put_label(const struct histogram_style *style, u64 start, u64 end, struct outbuf *out)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	const int step = style->range ? start >= 1000 : bit_length(start >> 1) / 10;
	const int decimals = style->range && step ? 2 : 0;
	const double scale = pow(style->range ? 1000 : 1024, step);

	outbuf__printf(out, "  %4.*f - ", decimals, (double)start / scale);
	if (end)
		outbuf__printf(out, "%4.*f", decimals, (double)end / scale);
	else
		outbuf__puts(out, "... ");
	outbuf__printf(out, " %-2s", units[step + !style->in_nanoseconds]);
}

static void put_buckets(const struct histogram *histogram, struct outbuf *out)
{
	const struct histogram_style *style = &histogram->style;
	const u64 last = inner_buckets(style) + 1;

	outbuf__printf(out, "#   DURATION     |      COUNT | %-*s |\n", BAR_WIDTH, "GRAPH");
	for (u64 i = style->range && !style->lowest; i <= last; i++) {
		const u64 count = i < histogram->buckets.count ? histogram->buckets.items[i] : 0;
		const s64 bar = (s64)(count * BAR_WIDTH / histogram->durations.count);

		if (!count && style->hide_empty)
			continue;
		put_label(style, bucket_start(style, i), i < last ? bucket_start(style, i + 1) : 0, out);
		outbuf__printf(out, " | %10" PRIu64 " | ", count);
		outbuf__fill(out, '#', bar);
		outbuf__fill(out, ' ', BAR_WIDTH - bar);
		outbuf__puts(out, " |\n");
	}
}

void histogram__format(const struct histogram *histogram, struct outbuf *out)
{
	const struct accumulator *all = &histogram->durations;
	const u64 unit = histogram_style__unit_ns(&histogram->style);

	if (!all->count) {
		outbuf__puts(out, "No data found\n");
		return;
	}

	const struct {
		const char *label;
		u64 value;
	} figures[] = {
		{ "total time", all->sum / unit },
		{ "avg time", all->sum / all->count / unit },
		{ "max time", all->max / unit },
		{ "min time", all->min / unit },
		{ "count", all->count },
		{ "p50 time", histogram__percentile(histogram, 500) / unit },
		{ "p90 time", histogram__percentile(histogram, 900) / unit },
		{ "p99 time", histogram__percentile(histogram, 990) / unit },
		{ "p99.9 time", histogram__percentile(histogram, 999) / unit },
	};

	put_buckets(histogram, out);
	outbuf__printf(out, "\n# statistics  (in %csec)\n", unit > 1 ? 'u' : 'n');
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		outbuf__printf(out, "%12s: %20" PRIu64 "\n", figures[i].label, figures[i].value);
}

void histogram__free(struct histogram *histogram)
{
	vec_free(&histogram->buckets);
	vec_free(&histogram->fine_buckets);
}
