#include "util/metric/events.h"

#include <strings.h>

#include "util/base/outbuf.h"
#include "util/event-parse/events.h"
#include "util/event-parse/modifiers.h"
#include "util/event-parse/names.h"
#include "util/pmu/vendor.h"

/* Intel's slots counter, and the fields of PERF_METRICS that are shares of it. */
#define SLOTS_CONFIG 0x0400
#define FIELD_CONFIG 0x8000
#define FIELD_BITS 0x0700

/* "pmu/event,terms/modifiers", "event/terms/modifiers" or "event:suffix:suffix". */
struct event_name {
	char *storage;
	const char *pmu, *event; /* may be NULL and empty */
	const struct pmu *core;
	const struct pmu *only_on;      /* the core of a term cpu=, which limits another PMU's event to its CPUs */
	struct outbuf terms, modifiers; /* each term after a comma */
	bool is_latency, wants_one_pmu, has_other_suffix;
};

static void event_name__free(struct event_name *name)
{
	free(name->storage);
	outbuf__free(&name->terms);
	outbuf__free(&name->modifiers);
}

/* Intel's, as in UOPS_RETIRED.MS:c1:e1, or perf's modifiers. */
static void add_suffix(struct event_name *name, const char *suffix)
{
	static const char *const numbered[][2] = {
		{ "c", "cmask" }, { "e", "edge" },          { "i", "inv" },           { "u", "umask" },
		{ "eq", "eq" },   { "opc=", "filter_opc" }, { "tid=", "filter_tid" }, { "ocr_msr_val=", "config1" },
	};
	const char *filter = after_prefix(suffix, "filter1=");
	u64 number;

	for (size_t i = 0; i < ARRAY_SIZE(numbered); i++) {
		if (parse_u64(after_prefix(suffix, numbered[i][0]) ?: "", &number)) {
			outbuf__printf(&name->terms, ",%s=%" PRIu64, numbered[i][1], number);
			return;
		}
	}
	if (filter && parse_u64(filter, &number))
		outbuf__printf(&name->terms, ",config1=%#" PRIx64, number << 32);
	else if (!strcmp(suffix, "R") || !strcmp(suffix, "retire_latency"))
		name->is_latency = true;
	else if (!strcmp(suffix, "one_unit"))
		name->wants_one_pmu = true;
	else if (!strcasecmp(suffix, "SUP") || !strcasecmp(suffix, "USER"))
		outbuf__puts(&name->modifiers, strcasecmp(suffix, "SUP") ? "u" : "k");
	else if (looks_like_modifiers(suffix))
		outbuf__puts(&name->modifiers, suffix);
	else if (strcmp(suffix, "perf_metrics") != 0 && strcmp(suffix, "percore") != 0)
		name->has_other_suffix = true;
}

static const struct definition *find_event(const struct name_scope *scope, const struct pmu *core, const char *event)
{
	return definitions__find(scope->set, event, true, core ? core->name : NULL, scope->is_built_in);
}

/* "cpu" stands for the core of the metric, whatever its PMU is called. */
static const struct pmu *find_core(const struct name_scope *scope, const char *pmu)
{
	vec_for_each(core, &scope->set->cores) {
		if (*core && !strcmp((*core)->name, pmu))
			return *core;
	}
	return strcmp(pmu, "cpu") ? NULL : scope->core;
}

static void take_pmu(struct event_name *name, const struct name_scope *scope, char **terms)
{
	const struct pmu *core = find_core(scope, name->event);

	name->core = core ?: name->core;
	name->pmu = core ? NULL : name->event;
	name->event = (*terms)[strcspn(*terms, ",=")] == '=' ? "" : strsep(terms, ",");
}

static struct event_name split_name(const struct name_scope *scope, const char *text)
{
	struct event_name name = { .storage = xstrdup(text), .core = scope->core };
	const bool has_terms = strchr(text, '/');
	char *rest = name.storage;

	name.event = strsep(&rest, has_terms ? "/" : ":");
	if (has_terms) {
		char *terms = strsep(&rest, "/");

		if (terms && !find_event(scope, name.core, name.event))
			take_pmu(&name, scope, &terms);
		while (terms && *terms) {
			const char *term = strsep(&terms, ",");
			const struct pmu *core = find_core(scope, after_prefix(term, "cpu=") ?: "");

			if (!core)
				outbuf__printf(&name.terms, ",%s", term);
			else if (scope->set->cores.count > 1)
				name.only_on = core;
		}
	}
	while (rest)
		add_suffix(&name, strsep(&rest, ":"));
	return name;
}

const struct definition *find_latency(const struct name_scope *scope, const char *text, bool *is_latency)
{
	auto_struct(event_name) name = split_name(scope, text);
	auto_free char *key = xasprintf("%s:R", name.event);

	*is_latency = name.is_latency;
	return name.is_latency ? definitions__find(scope->set, key, false, name.core ? name.core->name : NULL, false)
	                       : NULL;
}

static char *spell(const char *pmu, const char *event, struct event_name *name)
{
	const char *terms = outbuf__string(&name->terms), *modifiers = outbuf__string(&name->modifiers);

	if (pmu)
		return xasprintf("%s/%s%s/%s", pmu, event, terms + (*terms && !*event), modifiers);
	if (*terms)
		return xasprintf("%s/%s/%s", event, terms + 1, modifiers);
	return xasprintf("%s%s%s", event, *modifiers ? ":" : "", modifiers);
}

static char *spell_on_pmus(const struct name_scope *scope, const char *pattern, const char *event,
                           struct event_name *name, struct error *err)
{
	vec_for_each(pmu, &scope->set->pmus) {
		if (pmu__matches(pmu, pattern))
			return spell(name->wants_one_pmu ? pmu->name : pattern, event, name);
	}
	error__format(err, 0, "this machine has no PMU '%.100s'.", pattern);
	return NULL;
}

static char *spell_on_core(const char *event, struct event_name *name, bool names_pmu, struct error *err)
{
	if (name->core)
		return spell(names_pmu ? name->core->name : NULL, event, name);
	error__format(err, 0, "this machine has no hardware counters. A virtual machine may need them turned on.");
	return NULL;
}

/* As -e would take it. parse_events() is slow to refuse a name, so this refuses those that it can. */
static char *translate(const struct name_scope *scope, const char *text, struct event_name *name, struct error *err)
{
	const struct definition *defined = find_event(scope, name->core, name->event);
	const bool is_hybrid = scope->set->cores.count > 1;
	struct perf_event_attr attr = { 0 };

	if (name->has_other_suffix && !defined)
		return xstrdup(text);
	if (name->has_other_suffix) {
		error__format(err, 0, "this perf does not know a suffix of the event '%.200s'.", text);
		return NULL;
	}
	if (name->pmu || (defined && defined->pmu))
		return spell_on_pmus(scope, name->pmu ?: defined->pmu, defined ? defined->terms : name->event, name,
		                     err);
	if (defined || !*name->event)
		return spell_on_core(defined ? defined->terms : "", name, true, err);

	/* Many CPUs lack the stalled cycles. */
	if (!starts_with(name->event, "stalled-cycles-") && builtin_event__parse(name->event, &attr))
		return builtin_event__is_hardware(&attr)
		               ? spell_on_core(name->event, name, is_hybrid || name->terms.size, err)
		               : spell(NULL, name->event, name);
	if (pmu__has_event(name->core, name->event))
		return spell_on_core(name->event, name, true, err);

	bool is_known = find_word(name->event, tool_event_names + 1, TOOL_EVENT_COUNT - 1) >= 0;

	vec_for_each(pmu, &scope->set->pmus)
		is_known = is_known || (!pmu->is_core && pmu__has_event(pmu, name->event));
	if (is_known || (!scope->is_built_in && !is_hybrid && !vendor_event__encode(name->event, &attr, err)))
		return spell(NULL, name->event, name);
	error__format(err, 0, "this machine has no event '%.200s'%s.", name->event,
	              scope->is_built_in ? "" : ", and no file defines it");
	return NULL;
}

static const struct pmu *core_of(const struct definitions *set, const struct evsel *evsel)
{
	const u32 type = evsel__bound_pmu(evsel) ?: evsel->attr.type;

	vec_for_each(core, &set->cores) {
		if (*core && (*core)->type == type)
			return *core;
	}
	return builtin_event__is_hardware(&evsel->attr) ? set->cores.items[0] : NULL;
}

/* Rows show the formula's own name for an event, with the PMU where there is a choice. */
static void name_evsels(const struct metric_event *event, const char *text, struct event_name *name)
{
	evlist_for_each(evsel, &event->evsels) {
		struct evsel_counting *counting = &evsel->counting;

		if (name->only_on && name->pmu && !counting->pmu)
			evsel__set_name(evsel, xasprintf("%s/%s%scpu=%s/", name->pmu, name->event,
			                                 *name->event ? "," : "", name->only_on->name));
		else
			evsel__set_name(evsel, counting->pmu ? spell(counting->pmu, name->event, name) : xstrdup(text));
		free(counting->family);
		counting->family = counting->pmu && !event->core ? xstrdup(text) : NULL;
	}
}

/* Returns the number of the same event, which is a new one's if there is none. */
static u32 number_event(struct metric_events *events, const struct evlist *evsels)
{
	auto_outbuf struct outbuf key = { 0 };

	evlist_for_each(evsel, evsels) {
		outbuf__put(&key, &evsel->storage, sizeof(evsel->storage));
		outbuf__put_u32(&key, evsel->counting.tool);
		outbuf__put(&key, evsel->cpus.items, evsel->cpus.count * sizeof(int));
	}
	return interner__add(&events->attrs, key.data, key.size);
}

s64 metric_events__add(struct metric_events *events, const struct name_scope *scope, const char *text,
                       struct error *err)
{
	auto_struct(event_name) name = split_name(scope, text);
	auto_free char *translated = translate(scope, text, &name, err);
	struct metric_event event = { .leader = -1 };

	if (!translated || parse_events(&event.evsels, translated, err)) {
		evlist__free(&event.evsels);
		return -1;
	}
	evlist_for_each(evsel, &event.evsels) {
		event.needs_cpus = name.only_on && !evsel->cpus.count;
		for (size_t i = 0; event.needs_cpus && i < name.only_on->cpus.count; i++)
			vec_push(&evsel->cpus, name.only_on->cpus.items[i]);
	}

	const u32 number = number_event(events, &event.evsels);
	const struct evsel *first = evlist__at(&event.evsels, 0);
	const u64 config = first->attr.config;

	if (number < events->all.count) {
		evlist__free(&event.evsels);
		return number;
	}
	event.core = event.evsels.evsels.count == 1 ? core_of(scope->set, first) : NULL;
	name_evsels(&event, text, &name);
	vec_push(&events->all, event);
	if ((config == SLOTS_CONFIG || (config & ~(u64)FIELD_BITS) == FIELD_CONFIG) &&
	    pmu__has_event(event.core, "slots")) {
		auto_free char *slots =
			xasprintf("slots%s%s", name.modifiers.size ? ":" : "", outbuf__string(&name.modifiers));
		const struct name_scope own = { scope->set, event.core, true };
		const s64 leader = config == SLOTS_CONFIG ? number : metric_events__add(events, &own, slots, err);

		events->all.items[number].leader = leader;
	}
	return number;
}

void metric_events__free(struct metric_events *events)
{
	vec_for_each(event, &events->all)
		evlist__free(&event->evsels);
	vec_free(&events->all);
	interner__free(&events->attrs);
}
