#include "util/cmd/stat/metrics.h"

#include "util/base/text.h"
#include "util/event-parse/names.h"

/* A generic event as one number. */
#define KIND(type, config) ((u64)(type) << 32 | (config))
#define HARDWARE(name) KIND(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define MISSES(cache) KIND(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)
#define CLOCK KIND(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK)
#define OTHER UINT64_MAX

/* A row gets the first that has a value. `count` is its own, and an event that is not counted beside it is zero. */
static const struct usual_figure {
	u64 event;
	const char *formula;
	enum figure_style style;
	const char *unit;
} usual_figures[] = {
	{ CLOCK, "count / 1e9 / duration_time", FIGURE_QUANTITY, "CPUs utilized" },
	{ HARDWARE(CPU_CYCLES), "count / task\\-clock", FIGURE_QUANTITY, "GHz" },
	{ HARDWARE(INSTRUCTIONS), "count / cycles", FIGURE_RATIO, "insn per cycle" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "count / cycles * 100", FIGURE_PERCENT, "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "count / cycles * 100", FIGURE_PERCENT, "backend cycles idle" },
	{ HARDWARE(BRANCH_MISSES), "count / branches * 100", FIGURE_PERCENT, "of all branches" },
	{ HARDWARE(CACHE_MISSES), "count / cache\\-references * 100", FIGURE_PERCENT, "of all cache refs" },
	{ MISSES(L1D), "count / L1\\-dcache\\-loads * 100", FIGURE_PERCENT, "of all L1-dcache accesses" },
	{ MISSES(L1I), "count / L1\\-icache\\-loads * 100", FIGURE_PERCENT, "of all L1-icache accesses" },
	{ MISSES(LL), "count / LLC\\-loads * 100", FIGURE_PERCENT, "of all LL-cache accesses" },
	{ MISSES(DTLB), "count / dTLB\\-loads * 100", FIGURE_PERCENT, "of all dTLB cache accesses" },
	{ MISSES(ITLB), "count / iTLB\\-loads * 100", FIGURE_PERCENT, "of all iTLB cache accesses" },
	{ OTHER, "count / task\\-clock * 1e9", FIGURE_RATE, "/sec" },

	/* The last comes in addition to another, unless it is zero. */
	{ HARDWARE(INSTRUCTIONS), "max(stalled\\-cycles\\-frontend, stalled\\-cycles\\-backend) / count", FIGURE_RATIO,
	  "stalled cycles per insn" },
};

/* In these formulas, `a` and `b` of a step are the halves of a KIND(). */
static u32 resolve_kind(void *pool, UNUSED enum name_use use, const char *name)
{
	struct perf_event_attr attr;

	if (builtin_event__parse(name, &attr))
		return formula_pool__apply(pool, OP_COUNT, attr.type, (u32)attr.config);
	return formula_pool__apply(pool, strcmp(name, "count") ? OP_SECONDS : OP_COUNT, UINT32_MAX, UINT32_MAX);
}

void figure_rules__free(struct figure_rules *rules)
{
	metric_plan__free(&rules->plan);
	vec_for_each(steps, &rules->usual)
		vec_free(steps);
	vec_free(&rules->usual);
}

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

void figure_rules__prepare(struct figure_rules *rules, const struct evlist *evlist)
{
	auto_struct(formula_pool) pool = { 0 };
	struct error impossible;
	u32 result;

	vec_grow_zeroed(&rules->usual, ARRAY_SIZE(usual_figures));
	evlist_for_each(evsel, evlist) {
		const u64 kind = kind_of(evsel);

		for (size_t i = 0; i < ARRAY_SIZE(usual_figures); i++) {
			const struct usual_figure *usual = &usual_figures[i];

			if ((usual->event == kind || usual->event == OTHER) && !rules->usual.items[i].count &&
			    !formula_pool__parse(&pool, usual->formula, resolve_kind, &pool, &result, &impossible))
				formula_pool__extract(&pool, result, &rules->usual.items[i], &impossible);
		}
	}
}

static u32 pmu_of(const struct evsel *evsel)
{
	return evsel__is_generic_hardware(evsel) ? evsel__bound_pmu(evsel) : evsel->attr.type;
}

/* A clock counts the same whatever its modifiers say. */
static bool can_be_compared(const struct evsel *evsel, const struct evsel *other)
{
	return evsel__is_clock(other) || (evsels__share_scope(evsel, other) &&
	                                  (!pmu_of(evsel) || !pmu_of(other) || pmu_of(evsel) == pmu_of(other)));
}

struct cell_place {
	const struct tally *tally;
	const struct bin *bin; /* NULL stands for one where every event counted once */
	size_t line;
	double on_kind_ns; /* on a hybrid CPU, the time on the cores that the figure is about; otherwise zero */
};

static double time_on_kind(const struct tally_cell *cell)
{
	return (double)cell->on_kind_ns / (double)MAX(cell->count.count, 1);
}

static bool has_counted(const struct cell_place *place, size_t line)
{
	return place->bin ? place->bin->cells[line].running_ns : place->tally->lines.items[line].supported;
}

static double count_of(const struct cell_place *place, size_t line)
{
	const double count = place->bin ? place->bin->cells[line].count.mean : 1;

	return count && place->on_kind_ns && evsel__is_clock(place->tally->lines.items[line].evsel) ? place->on_kind_ns
	                                                                                            : count;
}

static double seconds_of(const struct cell_place *place)
{
	return place->bin ? place->tally->elapsed_ns.mean / NSEC_PER_SEC : 1;
}

/* An event of the same group was counted at the same times, and is best. Both must cover the same kinds of core. */
static double usual_input(const void *context, const struct formula_step *step)
{
	const struct cell_place *place = context;
	const struct tally_line *lines = place->tally->lines.items, *own = &lines[place->line];
	const u64 kind = KIND(step->a, step->b);
	double count = 0;

	if (step->op == OP_SECONDS)
		return seconds_of(place);
	if (kind == OTHER)
		return place->bin ? place->bin->cells[place->line].count.mean : 1;
	for (u32 line = own->first_in_cgroup; line != NO_LINE; line = lines[line].next_in_cgroup) {
		const struct evsel *other = lines[line].evsel;

		if ((!count || other->leader == own->evsel->leader) && has_counted(place, line) &&
		    can_be_compared(own->evsel, other) && kind_of(other) == kind &&
		    (kind == CLOCK || lines[line].supported == own->supported))
			count = count_of(place, line);
	}
	return count;
}

static void add_usual(const struct figure_rules *rules, struct cell_place place, figure_vec *figures)
{
	const struct evsel *evsel = place.tally->lines.items[place.line].evsel;
	const u64 kind = kind_of(evsel);
	bool has_one = false;

	place.on_kind_ns = place.bin ? time_on_kind(&place.bin->cells[place.line]) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(usual_figures); i++) {
		const struct usual_figure *usual = &usual_figures[i];
		const bool is_last = i + 1 == ARRAY_SIZE(usual_figures);

		/* For an event with a unit, the raw count for each second would mean nothing. */
		if (has_one != is_last || (usual->event == OTHER ? evsel->counting.unit != NULL : usual->event != kind))
			continue;

		const double value = formula__evaluate(&rules->usual.items[i], usual_input, &place);

		has_one = is_last ? value > 0 : !isnan(value);
		if (has_one)
			vec_push(figures, (struct stat_figure){ value, usual->unit, usual->style, NULL });
	}
}

/* The events of a step have one line if they are merged, and otherwise one each. */
static double metric_input(const void *context, const struct formula_step *step)
{
	const struct cell_place *place = context;
	const u32 *line_of = place->tally->line_of.items;
	double sum = 0;

	if (step->op == OP_SECONDS)
		return seconds_of(place);
	for (u32 i = step->a; i < step->a + step->b; i++) {
		const struct tally_cell *cell = &place->bin->cells[line_of[i]];

		if ((i > step->a && line_of[i] == line_of[i - 1]) ||
		    (!cell->count.count && place->tally->lines.items[line_of[i]].supported))
			continue;
		if (!cell->running_ns)
			return NAN;
		sum += step->op == OP_COUNT ? count_of(place, line_of[i]) : cell->slots;
	}
	return sum;
}

/* Fails for a bin with none of the CPUs that one of the metric's events counts on. */
static bool look_at_inputs(const struct planned_metric *metric, struct cell_place *place)
{
	vec_for_each(step, &metric->steps) {
		bool is_here = !formula_step__reads_events(step);

		for (u32 i = step->a; !is_here && i < step->a + step->b; i++) {
			const u32 line = place->tally->line_of.items[i];

			is_here = place->bin->cells[line].count.count || !place->tally->lines.items[line].supported;
			place->on_kind_ns = place->on_kind_ns ?: time_on_kind(&place->bin->cells[line]);
		}
		if (!is_here)
			return false;
	}
	return true;
}

void figure_rules__apply(const struct figure_rules *rules, const struct tally *tally, const struct bin *bin,
                         size_t line, figure_vec *figures)
{
	const struct event_role role = metric_plan__role(&rules->plan, tally->lines.items[line].evsel);
	struct cell_place place = { tally, bin, line, 0 };

	if (!role.serves_metric && has_counted(&place, line))
		add_usual(rules, place, figures);
	vec_for_each(number, &role.metrics) {
		const struct planned_metric *metric = &rules->plan.metrics.items[*number];

		place.on_kind_ns = 0;
		if (!bin || look_at_inputs(metric, &place))
			vec_push(figures, (struct stat_figure){
						  bin ? formula__evaluate(&metric->steps, metric_input, &place) : NAN,
						  metric->label, FIGURE_METRIC, metric });
	}
}

/* A metric that is no percentage keeps three digits, however small it is. */
int stat_figure__decimals(const struct stat_figure *figure)
{
	int decimals = 2;

	if (figure->style != FIGURE_METRIC)
		return figure->style <= FIGURE_RATE ? 3 : 2;
	if (*figure->unit == '%' || starts_with(figure->unit, "percent"))
		return 1;
	for (double size = fabs(figure->value); size > 0 && size < 1 && decimals < 9; size *= 10)
		decimals++;
	return decimals;
}
