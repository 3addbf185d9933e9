/* What the terms between an event's slashes mean. */
#include "util/base/text.h"
#include "util/event-parse/names.h"
#include "util/event-parse/resolver.h"

/* The kernel takes a multiple of 8 that fits a record's 16-bit size. */
#define MAX_STACK_SIZE 65528

/* A term without a value means 1. */
static int term__number(const struct term *term, u64 min, u64 max, u64 *number, struct error *err)
{
	*number = 1;
	if (term->value && !parse_u64(term->value, number))
		return error__set(err, "the term '%s' takes a number, decimal or hex after 0x, not '%s'.", term->name,
		                  term->value);
	if (*number < min || *number > max)
		return error__set(err, "%s does not fit the term '%s', which takes %" PRIu64 " to %" PRIu64 ".",
		                  term->value ?: "1", term->name, min, max);
	return 0;
}

static int set_name(const struct term *term, struct evsel *evsel, struct error *err UNUSED)
{
	evsel__set_name(evsel, xstrdup(term->value));
	return 0;
}

static int set_rate(const struct term *term, struct evsel *evsel, struct error *err)
{
	u64 rate;

	if (term__number(term, 1, INT64_MAX, &rate, err))
		return -1;
	evsel->attr.freq = !strcmp(term->name, "freq");
	evsel->attr.sample_period = rate;
	evsel->request.period = true;
	return 0;
}

static int set_call_graph(const struct term *term, struct evsel *evsel, struct error *err)
{
	static const char *const modes[] = { "fp", "dwarf", "lbr", "no" };

	if (find_word(term->value, modes, ARRAY_SIZE(modes)) < 0)
		return error__set(err, "the term 'call-graph' takes fp, dwarf, lbr or no, not '%s'.", term->value);
	free(evsel->request.call_graph);
	evsel->request.call_graph = xstrdup(term->value);
	return 0;
}

static int set_stack_size(const struct term *term, struct evsel *evsel, struct error *err)
{
	u64 size;

	if (term__number(term, 1, MAX_STACK_SIZE, &size, err))
		return -1;
	evsel->request.stack_size = ALIGN_UP(size, 8);
	return 0;
}

static int set_max_stack(const struct term *term, struct evsel *evsel, struct error *err)
{
	u64 depth;

	if (term__number(term, 1, UINT16_MAX, &depth, err))
		return -1;
	evsel->attr.sample_max_stack = (u16)depth;
	return 0;
}

static int set_switch(const struct term *term, struct evsel *evsel, struct error *err)
{
	signed char *setting = ends_with(term->name, "time")      ? &evsel->request.time
	                       : ends_with(term->name, "inherit") ? &evsel->request.inherit
	                                                          : &evsel->request.overwrite;
	u64 on;

	if (term__number(term, 0, 1, &on, err))
		return -1;
	*setting = on != starts_with(term->name, "no-") ? 1 : -1;
	return 0;
}

static const struct common_term {
	const char *name;
	int (*set)(const struct term *term, struct evsel *evsel, struct error *err);
	const char *example; /* of the value, when one is required */
} common_terms[] = {
	{ "name", set_name, "NAME" },
	{ "period", set_rate, "10000" },
	{ "freq", set_rate, "999" },
	{ "call-graph", set_call_graph, "fp" },
	{ "stack-size", set_stack_size, "8192" },
	{ "max-stack", set_max_stack, "16" },
	{ "time", set_switch, NULL },
	{ "inherit", set_switch, NULL },
	{ "no-inherit", set_switch, NULL },
	{ "overwrite", set_switch, NULL },
	{ "no-overwrite", set_switch, NULL },
};

static const struct common_term *find_common_term(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++) {
		if (!strcmp(common_terms[i].name, name))
			return &common_terms[i];
	}
	return NULL;
}

static int unknown_term(const struct term *term, const struct pmu *pmu, struct error *err)
{
	struct suggestion suggestion = { .typed = term->name };
	auto_strings string_vec names = { 0 };

	if (pmu) {
		error__format(err, 0, "the PMU '%s' has no term or event '%s'.", pmu->name, term->name);
		pmu__list_terms(pmu, &names);
		pmu_event__suggest(pmu, &suggestion);
	} else {
		error__format(err, 0, "this event has no term '%s'.", term->name);
	}
	vec_push(&names, xstrdup("config"));
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		vec_push(&names, xstrdup(common_terms[i].name));
	vec_for_each(name, &names)
		suggestion__consider(&suggestion, *name);
	suggestion__append_to(&suggestion, err);
	vec_for_each(name, &names)
		error__append(err, "%s%s", name == names.items ? "\nIts terms are: " : ", ", *name);
	return error__finish(err, ".");
}

static bool find_field(const struct pmu *pmu, const char *name, struct pmu_field *field)
{
	return pmu_field__whole(field, name) || (pmu && pmu__find_field(pmu, name, field));
}

static int apply_setting(const struct term *term, const struct pmu *pmu, struct evsel *evsel, struct error *err)
{
	const struct common_term *common = find_common_term(term->name);
	struct pmu_field field;
	u64 value;

	if (common && common->example && !term->value)
		return error__set(err, "the term '%s' needs a value, as in %s=%s.", term->name, term->name,
		                  common->example);
	if (common)
		return common->set(term, evsel, err);
	if (!find_field(pmu, term->name, &field))
		return unknown_term(term, pmu, err);
	if (term__number(term, 0, pmu_field__max(&field), &value, err))
		return -1;
	pmu_field__store(&field, value, &evsel->storage);
	return 0;
}

static bool has_term(const struct term *terms, const char *name)
{
	while (terms && strcmp(terms->name, name))
		terms = terms->next;
	return terms;
}

/* sysfs writes "?" for a value that the user must supply. */
static int apply_definition(const char *definition, const struct term *typed, const struct pmu *pmu,
                            struct evsel *evsel, struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct term *terms;
	int result = syntax__parse_terms(&arena, definition, &terms, err);

	for (const struct term *term = terms; term && !result; term = term->next) {
		if (!term->value || strcmp(term->value, "?"))
			result = apply_setting(term, pmu, evsel, err);
		else if (!has_term(typed, term->name))
			result = error__set(err,
			                    "this event of '%s' needs a value for '%s'. Add %s=NUMBER to its terms.",
			                    pmu->name, term->name, term->name);
	}
	return result;
}

/* A generic name under a core PMU, as in cpu_atom/cycles/, or a raw number under any. */
static bool apply_builtin(const char *name, const struct pmu *pmu, struct evsel *evsel)
{
	struct perf_event_attr builtin;

	if (!builtin_event__parse(name, &builtin))
		return false;
	if (builtin.type == PERF_TYPE_RAW || (pmu->is_core && pmu->cpus.count && builtin_event__is_hardware(&builtin)))
		builtin_event__bind(&builtin, pmu);
	else if (builtin.type != pmu->type && !(pmu->is_core && builtin_event__is_hardware(&builtin)))
		return false;
	evsel->attr.type = builtin.type;
	evsel->attr.config = builtin.config;
	return true;
}

/* Finds the term that names an event, if any does, and applies it. */
static int apply_event(const struct term *terms, const struct pmu *pmu, struct evsel *evsel, const struct term **event,
                       struct error *err)
{
	struct pmu_field field;

	for (const struct term *term = terms; term; term = term->next) {
		if (term->value || find_common_term(term->name) || find_field(pmu, term->name, &field))
			continue;

		auto_free char *definition = pmu__event_terms(pmu, term->name);

		if (!definition && !apply_builtin(term->name, pmu, evsel))
			return unknown_term(term, pmu, err);
		if (*event)
			return error__set(err, "'%s' and '%s' are both events. Give each its own %s/.../.",
			                  (*event)->name, term->name, pmu->name);
		if (definition && apply_definition(definition, terms, pmu, evsel, err))
			return -1;
		if (definition)
			pmu__read_counting(pmu, term->name, &evsel->counting);
		*event = term;
	}
	return 0;
}

int terms__apply(const struct term *terms, const struct pmu *pmu, struct evsel *evsel, struct error *err)
{
	const struct term *event = NULL;

	if (has_term(terms, "period") && has_term(terms, "freq"))
		return error__set(err, "the terms 'period' and 'freq' both set the sampling rate. Keep one.");
	if (pmu && apply_event(terms, pmu, evsel, &event, err))
		return -1;
	for (const struct term *term = terms; term; term = term->next) {
		if (term != event && apply_setting(term, pmu, evsel, err))
			return -1;
	}
	return 0;
}
