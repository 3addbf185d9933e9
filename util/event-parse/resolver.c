#include "util/event-parse/resolver.h"

#include <errno.h>
#include <stdio.h>

#include "util/base/text.h"
#include "util/cli/options.h"
#include "util/event-parse/names.h"
#include "util/pmu/vendor.h"
#include "util/tracepoint/tracefs.h"

static const pmu_list *resolver__pmus(struct event_resolver *resolver)
{
	if (!resolver->pmus_scanned)
		pmus__scan(&resolver->pmus);
	resolver->pmus_scanned = true;
	return &resolver->pmus;
}

static struct resolved_event *new_event(struct event_resolver *resolver, const struct event_syntax *syntax)
{
	vec_push(&resolver->events,
	         (struct resolved_event){ .evsel = evlist__add(&resolver->storage), .syntax = syntax });

	struct resolved_event *event = vec_last(&resolver->events);

	evsel__set_name(event->evsel, xstrdup(syntax->text));
	return event;
}

/* For a name that is no tracepoint system, what follows its colon is modifiers. */
static const char *modifiers_of(const struct event_syntax *syntax)
{
	return syntax->qualifier ?: syntax->modifiers;
}

/* `inner` is the event to name between the slashes, before the typed terms; it may be empty. */
static void place_on_pmu(struct resolved_event *event, const struct pmu *pmu, bool has_siblings, const char *inner)
{
	const struct event_syntax *syntax = event->syntax;
	const char *terms = syntax->term_text ?: "";

	vec_for_each(cpu, &pmu->cpus)
		vec_push(&event->evsel->cpus, *cpu);
	event->evsel->counting.uncore = pmu->cpus.count && !pmu->is_core;
	if (!has_siblings)
		return;
	event->evsel->counting.family = xstrdup(syntax->text);
	event->evsel->counting.pmu = xstrdup(pmu->name);
	event->sibling = pmu;
	evsel__set_name(event->evsel, xasprintf("%s/%s%s%s/%s", pmu->name, inner, *inner && *terms ? "," : "", terms,
	                                        modifiers_of(syntax)));
}

static int finish_event(struct resolved_event *event, const struct term *terms, const struct pmu *pmu,
                        struct error *err)
{
	const struct event_syntax *syntax = event->syntax;

	if (syntax->qualifier && (syntax->term_text || *syntax->modifiers))
		return error__set(err, "modifiers come last and together, as in %s/period=1000/uk.", syntax->name);
	return terms__apply(terms, pmu, event->evsel, err)
	               ?: modifiers__add(&event->modifiers, modifiers_of(syntax), err);
}

static int add_builtin_on(struct event_resolver *resolver, const struct event_syntax *syntax, const struct pmu *core,
                          struct error *err)
{
	struct resolved_event *event = new_event(resolver, syntax);

	builtin_event__parse(syntax->name, &event->evsel->attr);
	if (core) {
		builtin_event__bind(&event->evsel->attr, core);
		place_on_pmu(event, core, true, syntax->name);
	}
	return finish_event(event, syntax->terms, NULL, err);
}

static int add_builtin(struct event_resolver *resolver, const struct event_syntax *syntax, bool is_hardware,
                       struct error *err)
{
	if (!is_hardware || !pmus__are_hybrid(resolver__pmus(resolver)))
		return add_builtin_on(resolver, syntax, NULL, err);
	vec_for_each(pmu, &resolver->pmus) {
		if (pmu->is_core && add_builtin_on(resolver, syntax, pmu, err))
			return -1;
	}
	return 0;
}

static int add_tool_event(struct event_resolver *resolver, const struct event_syntax *syntax, enum tool_event tool,
                          struct error *err)
{
	struct resolved_event *event = new_event(resolver, syntax);

	builtin_event__parse("dummy", &event->evsel->attr);
	event->evsel->counting = (struct evsel_counting){ .tool = tool, .unit = xstrdup("ns") };
	return finish_event(event, syntax->terms, NULL, err);
}

static bool has_name(const struct pmu *pmu, const char *name)
{
	return !strcmp(pmu->name, name);
}

/* Adds an event for each PMU that `selects` picks by the typed name. Picking none is no error. */
static int add_on_pmus(struct event_resolver *resolver, const struct event_syntax *syntax,
                       bool (*selects)(const struct pmu *pmu, const char *name), struct error *err)
{
	const bool names_event = selects == pmu__has_event;
	const struct term event_term = { .name = syntax->name, .next = syntax->terms };
	const bool hybrid = pmus__are_hybrid(resolver__pmus(resolver));
	auto_vec VEC(const struct pmu *) picked = { 0 };
	int result = 0;

	vec_for_each(pmu, &resolver->pmus) {
		if (selects(pmu, syntax->name))
			vec_push(&picked, pmu);
	}
	for (size_t i = 0; i < picked.count && !result; i++) {
		const struct pmu *pmu = picked.items[i];
		struct resolved_event *event = new_event(resolver, syntax);

		event->evsel->attr.type = pmu->type;
		place_on_pmu(event, pmu, picked.count > 1 || (hybrid && pmu->is_core), names_event ? syntax->name : "");
		result = finish_event(event, names_event ? &event_term : syntax->terms, pmu, err);
	}
	return result;
}

static int add_tracepoints(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err)
{
	auto_tracepoint_ids tracepoint_ids found = { 0 };

	if (tracefs__find(syntax->name, syntax->qualifier, &found, err))
		return -1;
	vec_for_each(id, &found) {
		struct resolved_event *event = new_event(resolver, syntax);

		event->evsel->attr.type = PERF_TYPE_TRACEPOINT;
		event->evsel->attr.config = id->id;
		evsel__set_name(event->evsel, xstrdup(id->name));
		if (terms__apply(syntax->terms, NULL, event->evsel, err) ||
		    modifiers__add(&event->modifiers, syntax->modifiers, err))
			return -1;
	}
	return 0;
}

static int add_breakpoint(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err)
{
	struct resolved_event *event = new_event(resolver, syntax);

	return breakpoint__parse(syntax, event->evsel, err) ?: finish_event(event, syntax->terms, NULL, err);
}

/* Returns libpfm4's part of the name, and sets the rest, which is modifiers of ours. */
static char *split_vendor_name(const struct event_syntax *syntax, const char **modifiers)
{
	const char *qualifier = syntax->qualifier ?: "", *attribute = "";

	*modifiers = syntax->modifiers;
	if (!looks_like_modifiers(*modifiers)) {
		attribute = *modifiers;
		*modifiers = "";
	} else if (!**modifiers && looks_like_modifiers(qualifier)) {
		*modifiers = qualifier;
		qualifier = "";
	}
	return xasprintf("%s%s%s%s%s", syntax->name, *qualifier ? ":" : "", qualifier, *attribute ? ":" : "",
	                 attribute);
}

/* Adds nothing for a name that is not a vendor's. */
static int add_vendor_event(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err)
{
	const char *modifiers;
	auto_free char *name = split_vendor_name(syntax, &modifiers);
	struct perf_event_attr attr = { 0 };
	const struct pmu *home = NULL;
	struct error reason;

	if (vendor_event__encode(name, &attr, &reason))
		return reason.code == ENOENT ? 0 : error__set(err, "%s", reason.text);

	struct resolved_event *event = new_event(resolver, syntax);

	event->evsel->attr = attr;
	event->modifiers.user = attr.exclude_kernel && !attr.exclude_user;
	event->modifiers.kernel = attr.exclude_user && !attr.exclude_kernel;
	vec_for_each(pmu, resolver__pmus(resolver))
		home = pmu->type == attr.type ? pmu : home;
	if (home)
		place_on_pmu(event, home, false, "");
	return terms__apply(syntax->terms, home, event->evsel, err)
	               ?: modifiers__add(&event->modifiers, modifiers, err);
}

static void suggest_vendor_event(void *suggestion, const struct vendor_event *event)
{
	suggestion__consider(suggestion, event->name);
}

/* Covers a forgotten or wrong system. */
static void suggest_tracepoint_named(const char *name, struct suggestion *suggestion)
{
	auto_tracepoint_ids tracepoint_ids found = { 0 };
	struct error ignored;

	if (!tracefs__find("*", name, &found, &ignored) && found.count == 1)
		snprintf(suggestion->best, sizeof(suggestion->best), "%s", found.items[0].name);
}

static int unknown_tracepoint(const struct event_syntax *syntax, struct error *err)
{
	auto_free char *typed = xasprintf("%s:%s", syntax->name, syntax->qualifier);
	struct suggestion suggestion = { .typed = typed };
	auto_tracepoint_ids tracepoint_ids all = { 0 };

	suggest_tracepoint_named(syntax->qualifier, &suggestion);
	if (!*suggestion.best)
		tracefs__find("*", "*", &all, err);
	vec_for_each(id, &all)
		suggestion__consider(&suggestion, id->name);
	error__format(err, 0, "this kernel has no tracepoint '%s'.", typed);
	if (starts_with(typed, "sdt_"))
		return error__finish(err, " An SDT marker becomes one with: perf probe %s", typed);
	suggestion__append_to(&suggestion, err);
	if (!*suggestion.best)
		error__append(err, " The file available_events in tracefs lists those that it has.");
	return -1;
}

static int missing_core_pmu(struct event_resolver *resolver, const char *name, struct error *err)
{
	size_t cores = 0;

	error__format(err, 0, "this machine has no PMU '%s'.", name);
	vec_for_each(pmu, resolver__pmus(resolver)) {
		if (pmu->is_core)
			error__append(err, "%s'%s'", cores++ ? " or " : " Use ", pmu->name);
	}
	return error__finish(err, "%s",
	                     cores ? "." : " It has no hardware counters, so use a software event such as cpu-clock.");
}

static int unknown_event(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err)
{
	struct suggestion suggestion = { .typed = syntax->name };

	if (syntax->term_text && (!strcmp(syntax->name, "cpu") || starts_with(syntax->name, "cpu_")))
		return missing_core_pmu(resolver, syntax->name, err);
	builtin_event__suggest(&suggestion);
	vec_for_each(pmu, resolver__pmus(resolver)) {
		if (syntax->term_text)
			suggestion__consider(&suggestion, pmu->name);
		pmu_event__suggest(pmu, &suggestion);
	}

	struct error reason;
	const bool knows_vendor = !vendor_events__visit(suggest_vendor_event, &suggestion, &reason);

	if (!*suggestion.best && !syntax->term_text && strchr(syntax->name, '_'))
		suggest_tracepoint_named(syntax->name, &suggestion);
	error__format(err, 0, "this machine has no %s '%s'.", syntax->term_text ? "PMU or event" : "event",
	              syntax->name);
	suggestion__append_to(&suggestion, err);
	if (!*suggestion.best)
		error__append(err, " 'perf list' shows those that it has, and 'perf help events' their syntax.");
	if (!*suggestion.best && !knows_vendor)
		error__append(err, "\n%s", reason.text);
	return -1;
}

/* "a:b" is a tracepoint, or an event and its modifiers. */
static int add_qualified(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err)
{
	const size_t before = resolver->events.count;
	const bool may_be_modifiers = looks_like_modifiers(syntax->qualifier);

	if (may_be_modifiers && add_on_pmus(resolver, syntax, pmu__has_event, err))
		return -1;
	if (resolver->events.count > before)
		return 0;

	/* libpfm4 is slow to start, so it comes first only for a name that no tracepoint system has. */
	const bool only_vendor = strpbrk(syntax->name, ".:");
	const int result = only_vendor ? 0 : add_tracepoints(resolver, syntax, err);

	if (resolver->events.count > before)
		return result;
	if (add_vendor_event(resolver, syntax, err))
		return -1;
	if (resolver->events.count > before)
		return 0;
	if (may_be_modifiers || only_vendor)
		return unknown_event(resolver, syntax, err);

	/* For an event of sysfs, this reports its bad modifiers. */
	return result ?: add_on_pmus(resolver, syntax, pmu__has_event, err) ?: unknown_tracepoint(syntax, err);
}

/* Their events open like any other, but write only to an AUX area, so a recording would be empty. */
static bool is_tracing_pmu(const char *name)
{
	static const char *const prefixes[] = { "intel_pt", "intel_bts", "cs_etm", "arm_spe", "hisi_ptt" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

static int add_from_sysfs(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err)
{
	static bool (*const selectors[])(const struct pmu *, const char *) = { has_name, pmu__matches, pmu__has_event };
	const size_t before = resolver->events.count;

	if (is_tracing_pmu(syntax->name))
		return error__set_code(err, OPTIONS_LACKING,
		                       "this perf lacks hardware traces, such as Intel PT, CoreSight and SPE. For the "
		                       "last branches of each sample, record with -b.");
	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++) {
		if (!syntax->term_text && selectors[i] != pmu__has_event)
			continue;
		if (add_on_pmus(resolver, syntax, selectors[i], err))
			return -1;
		if (resolver->events.count > before)
			return 0;
	}
	if (add_vendor_event(resolver, syntax, err))
		return -1;
	return resolver->events.count > before ? 0 : unknown_event(resolver, syntax, err);
}

int event_resolver__add(struct event_resolver *resolver, const struct event_syntax *syntax, struct error *err)
{
	struct perf_event_attr builtin;

	if (syntax->is_breakpoint)
		return add_breakpoint(resolver, syntax, err);
	for (enum tool_event tool = TOOL_NONE + 1; tool < TOOL_EVENT_COUNT; tool++) {
		if (!strcmp(syntax->name, tool_event_names[tool]))
			return add_tool_event(resolver, syntax, tool, err);
	}

	/* A tracepoint system may share its name with an event. */
	if (builtin_event__parse(syntax->name, &builtin) && !(syntax->qualifier && strpbrk(syntax->qualifier, "_*?[")))
		return add_builtin(resolver, syntax, builtin_event__is_hardware(&builtin), err);
	return syntax->qualifier ? add_qualified(resolver, syntax, err) : add_from_sysfs(resolver, syntax, err);
}

void event_resolver__free(struct event_resolver *resolver)
{
	vec_free(&resolver->events);
	evlist__free(&resolver->storage);
	pmus__free(&resolver->pmus);
}
