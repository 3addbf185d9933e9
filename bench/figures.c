#include "bench/figures.h"

#include <math.h>

static double seconds_of(u64 ns)
{
	return (double)MAX(ns, UINT64_C(1)) / NSEC_PER_SEC;
}

void put_total_time(const struct bench_settings *settings, u64 ns, struct outbuf *out)
{
	outbuf__printf(out, settings->simple ? "%.3f\n" : "     Total time: %.3f [sec]\n", seconds_of(ns));
}

void put_operation_rate(const struct bench_settings *settings, u64 ns, u64 operations, struct outbuf *out)
{
	put_total_time(settings, ns, out);
	if (!settings->simple)
		outbuf__printf(out, "\n %14f usecs/op\n %14.0f ops/sec\n",
		               (double)ns / NSEC_PER_USEC / (double)operations, (double)operations / seconds_of(ns));
}

struct average average_of(const u64_vec *values)
{
	const double count = (double)values->count;
	double mean = 0, squares = 0;

	vec_for_each(value, values)
		mean += (double)*value / count;
	vec_for_each(value, values)
		squares += pow((double)*value - mean, 2);
	return (struct average){ mean, count > 1 && mean > 0 ? 100 * sqrt(squares / (count - 1) / count) / mean : 0 };
}

void put_thread_rates(const struct bench_settings *settings, const u64_vec *operations, u64 ns, bool each_thread,
                      struct outbuf *out)
{
	const struct average average = average_of(operations);
	const double seconds = seconds_of(ns);

	if (settings->simple) {
		outbuf__printf(out, "%.0f\n", average.mean / seconds);
		return;
	}
	for (size_t i = 0; each_thread && i < operations->count; i++)
		outbuf__printf(out, "[thread %2zu] [ %.0f ops/sec ]\n", i, (double)operations->items[i] / seconds);
	outbuf__printf(out, "%sAveraged %.0f operations/sec (+- %.2f%%), total secs = %.0f\n", each_thread ? "\n" : "",
	               average.mean / seconds, average.error_percent, seconds);
}
