#include "util/cmd/stat/events.h"

#include "util/base/text.h"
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
	OPT_STRING(0, "cputype", pmu, "type", "on a hybrid CPU, count only on this kind of core"),
	OPT_ALIAS("pmu-filter"),
	OPT_STRINGS(0, "for-each-cgroup", cgroups, "name,...", "count everything in each of these cgroups"),
	OPT_INCLUDE(metric_choice_option_table, metrics),
	OPT_HIDDEN,
	OPT_UNNEEDED(0, "affinity", NONE, NULL, "perf does not move between CPUs to read their counters"),
	OPT_ALIAS("no-affinity"),
	OPT_UNNEEDED(0, "bpf-counters", NONE, NULL, "the counts are the same without BPF"),
	OPT_LACKING(0, "iostat", "Count the events of the uncore_iio PMUs with -e, or with Intel's metrics and -M."),
	OPT_LACKING(0, "percore-show-thread", "Use --per-core."),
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

	if (!choice->evlist.evsels.count && !metric_choice__is_made(&choice->metrics)) {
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

static void copy_group(struct evlist *to, const struct evlist *from, const struct evsel *leader, const char *cgroup)
{
	for (u32 i = 0; i < leader->group_size; i++) {
		const struct evsel *original = evlist__at(from, leader->index + i);
		struct evsel *copy = evlist__add_copy(to, original, &original->cpus);

		copy->filter = original->filter ? xstrdup(original->filter) : NULL;
		copy->cgroup = cgroup ? xstrdup(cgroup) : NULL;
	}
	evlist__set_group(to, to->evsels.count - leader->group_size, leader->group_size, leader->group_name);
}

/* "atom" is short for cpu_atom. */
static const struct pmu *find_pmu(const pmu_list *pmus, const char *typed, struct error *err)
{
	vec_for_each(pmu, pmus) {
		if (!strcmp(pmu->name, typed) || !strcmp(after_prefix(pmu->name, "cpu_") ?: pmu->name, typed))
			return pmu;
	}
	error__format(err, 0, "this machine has no kind of core or PMU '%s'. It has:", typed);
	vec_for_each(pmu, pmus)
		error__append(err, " %s", pmu->name);
	return NULL;
}

/* Whether a name in the group also gave an event on that PMU, which is not the group's own. */
static bool is_passed_over(const struct evlist *evlist, const struct evsel *leader, const char *pmu)
{
	for (u32 i = 0; i < leader->group_size; i++) {
		const struct evsel_counting *own = &evlist__at(evlist, leader->index + i)->counting;

		evlist_for_each(other, evlist) {
			if (own->family && other->counting.family && !strcmp(own->family, other->counting.family) &&
			    !strcmp(other->counting.pmu, pmu) && strcmp(own->pmu, pmu) != 0)
				return true;
		}
	}
	return false;
}

static void keep_pmu(struct evlist *evlist, const char *pmu)
{
	auto_struct(evlist) all = *evlist;

	*evlist = (struct evlist){ 0 };
	evlist_for_each(evsel, &all) {
		if (evsel->leader == evsel && !is_passed_over(&all, evsel, pmu))
			copy_group(evlist, &all, evsel, NULL);
	}
}

static int repeat_for_cgroups(struct event_choice *choice, struct metric_plan *plan, struct error *err)
{
	auto_strings string_vec names = { 0 };

	evlist_for_each(evsel, &choice->evlist) {
		if (evsel->counting.uncore || evsel->counting.tool > TOOL_DURATION_TIME)
			return error__set(err, "%s does not tell cgroups apart. Count it without --for-each-cgroup.",
			                  evsel->counting.family ?: evsel->name);
	}
	if (cgroups__match(&choice->cgroups, &names, err))
		return -1;

	auto_struct(evlist) events = choice->evlist;
	auto_struct(metric_plan) metrics = *plan;

	choice->evlist = (struct evlist){ 0 };
	*plan = (struct metric_plan){ 0 };
	vec_for_each(name, &names) {
		const u32 offset = (u32)choice->evlist.evsels.count;

		evlist_for_each(evsel, &events) {
			if (evsel->leader == evsel)
				copy_group(&choice->evlist, &events, evsel, *name);
		}
		vec_for_each(metric, &metrics.metrics)
			metric_plan__add(plan, metric, &choice->evlist, offset);
	}
	return 0;
}

int event_choice__complete(struct event_choice *choice, const struct target *target, struct metric_plan *plan,
                           struct error *err)
{
	const bool has_metrics = metric_choice__is_made(&choice->metrics);
	struct metric_choice metrics = choice->metrics;
	auto_pmus pmu_list pmus = { 0 };

	if (choice->all_user && choice->all_kernel)
		return error__set(err, "--all-user and --all-kernel exclude each other.");
	if (choice->none && (choice->evlist.evsels.count || choice->detail || choice->one_group || has_metrics))
		return error__set(err, "-n counts nothing, so it does not go with -e, -d, -g or metrics.");
	if (choice->one_group && has_metrics)
		return error__set(err, "metrics form their own groups. Leave out -g, and put the events of -e in {}.");
	if (!choice->none && add_implied_events(choice, target, err))
		return -1;
	if (choice->pmu) {
		pmus__scan(&pmus);

		const struct pmu *pmu = find_pmu(&pmus, choice->pmu, err);

		if (!pmu)
			return -1;
		keep_pmu(&choice->evlist, pmu->name);
		metrics.core = pmu->is_core ? pmu->name : NULL;
	}
	if (choice->one_group)
		evlist__set_group(&choice->evlist, 0, choice->evlist.evsels.count, NULL);
	if (has_metrics && metric_choice__plan(&metrics, target, &choice->evlist, plan, err))
		return -1;
	evlist_for_each(evsel, &choice->evlist)
		set_up_counting(evsel, choice);
	return choice->cgroups.count ? repeat_for_cgroups(choice, plan, err) : 0;
}

void event_choice__free(struct event_choice *choice)
{
	evlist__free(&choice->evlist);
	string_vec__free(&choice->metrics.lists);
	string_vec__free(&choice->cgroups);
}
