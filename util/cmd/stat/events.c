#include "util/cmd/stat/events.h"

#include "util/event-parse/events.h"
#include "util/pmu/pmu.h"

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static int add_events(void *target, const char *value, struct error *err)
{
	struct event_choice *choice = target;

	choice->last_argument_start = choice->evlist.evsels.count;
	return parse_events(&choice->evlist, value, err);
}

static int add_filter(void *target, const char *value, struct error *err)
{
	struct event_choice *choice = target;

	return parse_filter(&choice->evlist, choice->last_argument_start, value, err);
}

static int add_detail(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	((struct event_choice *)target)->detail++;
	return 0;
}

#define OPTION_STRUCT struct event_choice
const struct option event_choice_option_table[] = {
	OPT_CALLBACK('e', "event", REQUIRED, add_events, "event,...", "what to count; see 'perf help events'"),
	OPT_CALLBACK(0, "filter", REQUIRED, add_filter, "filter", "a condition for the tracepoints of the last -e"),
	OPT_CALLBACK('d', "detailed", NONE, add_detail, NULL, "add cache events; up to three times"),
	OPT_BOOL('n', "null", none, "count nothing; only take the time"),
	OPT_BOOL('g', "group", one_group, "put all events in one group"),
	OPT_BOOL('i', "no-inherit", no_inherit, "do not count new threads and children"),
	OPT_BOOL(0, "all-user", all_user, "count in user mode only"),
	OPT_BOOL(0, "all-kernel", all_kernel, "count in the kernel only"),
	OPT_END,
};

/* Many CPUs lack these two, so they are defaults only where a core PMU lists them. */
static void list_stall_events(struct outbuf *list)
{
	static const char *const names[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	auto_pmus pmu_list pmus = { 0 };

	pmus__scan(&pmus);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		bool listed = false;

		vec_for_each(pmu, &pmus) {
			auto_free char *terms = pmu->is_core ? pmu__event_terms(pmu, names[i]) : NULL;

			listed |= terms != NULL;
		}
		if (listed)
			outbuf__printf(list, "%s,", names[i]);
	}
}

static int add_implied_events(struct event_choice *choice, const struct target *target, struct error *err)
{
	auto_outbuf struct outbuf list = { 0 };

	if (!choice->evlist.evsels.count) {
		outbuf__puts(&list, target->kind == TARGET_CPUS ? "cpu-clock," : "task-clock,");
		outbuf__puts(&list, "context-switches,cpu-migrations,page-faults,cycles,");
		list_stall_events(&list);
		outbuf__puts(&list, "instructions,branches,branch-misses");
	}
	for (size_t i = 0; i < MIN((size_t)choice->detail, ARRAY_SIZE(detailed_events)); i++)
		outbuf__printf(&list, "%s%s", list.size ? "," : "", detailed_events[i]);

	return list.size ? parse_events(&choice->evlist, outbuf__string(&list), err) : 0;
}

static void set_up_counting(struct evsel *evsel, const struct event_choice *choice)
{
	struct perf_event_attr *attr = &evsel->attr;

	attr->sample_period = attr->freq = 0;
	attr->sample_type = PERF_SAMPLE_IDENTIFIER;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->inherit = evsel->request.inherit ? evsel->request.inherit > 0 : !choice->no_inherit;
	if ((choice->all_user || choice->all_kernel) && !evsel->request.privilege) {
		attr->exclude_kernel = choice->all_user;
		attr->exclude_user = choice->all_kernel;
		attr->exclude_hv = 1;
		evsel->request.privilege = true;
	}
	if (evsel__is_clock(evsel) && !evsel->counting.unit) {
		evsel->counting.unit = xstrdup("msec");
		evsel->counting.scale = 1.0 / NSEC_PER_MSEC;
	}
}

int event_choice__complete(struct event_choice *choice, const struct target *target, struct error *err)
{
	if (choice->all_user && choice->all_kernel)
		return error__set(err, "--all-user and --all-kernel exclude each other.");
	if (choice->none && (choice->evlist.evsels.count || choice->detail || choice->one_group))
		return error__set(err, "-n counts nothing, so it does not go with -e, -d or -g.");
	if (!choice->none && add_implied_events(choice, target, err))
		return -1;
	if (choice->one_group)
		evlist__set_group(&choice->evlist, 0, choice->evlist.evsels.count, NULL);
	evlist_for_each(evsel, &choice->evlist)
		set_up_counting(evsel, choice);
	return 0;
}
