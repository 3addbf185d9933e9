/* The lines of results that several benchmarks share. */
#include "bench/bench.h"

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

struct spread spread_of(const u64_vec *values)
{
	struct spread spread = { 0 };

	vec_for_each(value, values)
		spread__add(&spread, (double)*value);
	return spread;
}

void put_thread_rates(const struct bench_settings *settings, const u64_vec *operations, u64 ns, bool each_thread,
                      struct outbuf *out)
{
	const struct spread spread = spread_of(operations);
	const double seconds = seconds_of(ns);

	if (settings->simple) {
		outbuf__printf(out, "%.0f\n", spread.mean / seconds);
		return;
	}
	for (size_t i = 0; each_thread && i < operations->count; i++)
		outbuf__printf(out, "[thread %2zu] [ %.0f ops/sec ]\n", i, (double)operations->items[i] / seconds);
	outbuf__printf(out, "%sAveraged %.0f operations/sec (+- %.2f%%), total secs = %.0f\n", each_thread ? "\n" : "",
	               spread.mean / seconds, spread__percent(&spread), seconds);
}
