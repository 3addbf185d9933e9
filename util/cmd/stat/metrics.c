/* The figures that are derived from counts: CPUs utilized, GHz, instructions per cycle, miss rates, events a second. */
#include "util/cmd/stat/tally.h"
#include "util/event-parse/names.h"

/* A generic event as one number. */
#define KIND(type, config) ((u64)(type) << 32 | (config))
#define HARDWARE(name) KIND(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define LOADS(cache, result)                                                                                           \
	KIND(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define CLOCK KIND(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK)
#define OTHER UINT64_MAX

static const struct quotient {
	u64 event, divisor;
	enum metric_style style;
	const char *unit;
} quotients[] = {
	{ HARDWARE(CPU_CYCLES), CLOCK, METRIC_QUANTITY, "GHz" },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), METRIC_RATIO, "insn per cycle" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), METRIC_PERCENT, "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), METRIC_PERCENT, "backend cycles idle" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), METRIC_PERCENT, "of all branches" },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), METRIC_PERCENT, "of all cache refs" },
	{ LOADS(L1D, MISS), LOADS(L1D, ACCESS), METRIC_PERCENT, "of all L1-dcache accesses" },
	{ LOADS(L1I, MISS), LOADS(L1I, ACCESS), METRIC_PERCENT, "of all L1-icache accesses" },
	{ LOADS(LL, MISS), LOADS(LL, ACCESS), METRIC_PERCENT, "of all LL-cache accesses" },
	{ LOADS(DTLB, MISS), LOADS(DTLB, ACCESS), METRIC_PERCENT, "of all dTLB cache accesses" },
	{ LOADS(ITLB, MISS), LOADS(ITLB, ACCESS), METRIC_PERCENT, "of all iTLB cache accesses" },
};

/* A PMU's own code for a generic event, as in cpu_core/instructions/, shows only in its name. */
static u64 kind_of(const struct evsel *evsel)
{
	const char *slash = strchr(evsel->name, '/');
	struct perf_event_attr named;

	if (evsel__is_clock(evsel))
		return CLOCK;
	if (evsel__is_generic_hardware(evsel))
		return KIND(evsel->attr.type, evsel->attr.config & PERF_HW_EVENT_MASK);
	if (!slash || evsel->counting.uncore)
		return OTHER;

	auto_free char *inner = xstrndup(slash + 1, strcspn(slash + 1, ",/"));

	return builtin_event__parse(inner, &named) ? KIND(named.type, named.config) : OTHER;
}

static u32 pmu_of(const struct evsel *evsel)
{
	return evsel__is_generic_hardware(evsel) ? evsel__bound_pmu(evsel) : evsel->attr.type;
}

/* A clock counts the same whatever its modifiers say. */
static bool can_be_compared(const struct evsel *evsel, const struct evsel *other)
{
	if (evsel__is_clock(other))
		return evsels__share_cgroup(evsel, other);
	return evsels__share_scope(evsel, other) &&
	       (!pmu_of(evsel) || !pmu_of(other) || pmu_of(evsel) == pmu_of(other));
}

/*
 * The count of such an event beside a line, or zero. One of the same group was counted at the same times, and is best.
 * On a hybrid CPU both must cover the same kinds of core.
 */
static double count_beside(const struct tally *tally, const struct bin *bin, size_t own, u64 kind)
{
	const struct evsel *evsel = tally->lines.items[own].evsel;
	const struct tally_cell *cell = &bin->cells[own];
	double count = 0;

	for (size_t line = 0; line < tally->lines.count; line++) {
		const struct evsel *other = tally->lines.items[line].evsel;

		if ((!count || other->leader == evsel->leader) && bin->cells[line].running_ns &&
		    can_be_compared(evsel, other) && kind_of(other) == kind &&
		    (kind == CLOCK || tally->lines.items[line].supported == tally->lines.items[own].supported))
			count = bin->cells[line].count.mean;
	}
	return count && kind == CLOCK && cell->on_kind_ns ? (double)cell->on_kind_ns / (double)cell->count.count
	                                                  : count;
}

static struct metric rate(double count, double clock_ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double value = count / clock_ns * NSEC_PER_SEC;
	size_t unit = 0;

	for (; value > 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return (struct metric){ value, units[unit], METRIC_QUANTITY };
}

static bool derive_first(const struct tally *tally, const struct bin *bin, size_t line, struct metric *metric)
{
	const struct evsel *evsel = tally->lines.items[line].evsel;
	const double count = bin->cells[line].count.mean;
	const u64 kind = kind_of(evsel);

	if (kind == CLOCK && tally->elapsed_ns.mean > 0) {
		*metric = (struct metric){ count / tally->elapsed_ns.mean, "CPUs utilized", METRIC_QUANTITY };
		return true;
	}
	for (const struct quotient *quotient = quotients; quotient < quotients + ARRAY_SIZE(quotients); quotient++) {
		const double divisor = quotient->event == kind ? count_beside(tally, bin, line, quotient->divisor) : 0;

		if (divisor > 0) {
			*metric = (struct metric){ count / divisor * (quotient->style == METRIC_PERCENT ? 100 : 1),
				                   quotient->unit, quotient->style };
			return true;
		}
	}

	/* For an event with a unit, the raw count for each second would mean nothing. */
	const double clock_ns = evsel->counting.unit ? 0 : count_beside(tally, bin, line, CLOCK);

	if (clock_ns > 0)
		*metric = rate(count, clock_ns);
	return clock_ns > 0;
}

size_t metrics__derive(const struct tally *tally, const struct bin *bin, size_t line,
                       struct metric metrics[MAX_METRICS])
{
	const struct evsel *evsel = tally->lines.items[line].evsel;
	const struct tally_cell *cell = &bin->cells[line];
	size_t count = cell->running_ns && derive_first(tally, bin, line, metrics);

	if (count && cell->count.mean > 0 && kind_of(evsel) == HARDWARE(INSTRUCTIONS)) {
		const double frontend = count_beside(tally, bin, line, HARDWARE(STALLED_CYCLES_FRONTEND));
		const double backend = count_beside(tally, bin, line, HARDWARE(STALLED_CYCLES_BACKEND));

		if (frontend + backend > 0)
			metrics[count++] = (struct metric){ MAX(frontend, backend) / cell->count.mean,
				                            "stalled cycles per insn", METRIC_RATIO };
	}
	return count;
}
