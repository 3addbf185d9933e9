#include "util/event-parse/events.h"

#include "util/event-parse/resolver.h"

static char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

struct evsel *evlist__add_copy(struct evlist *evlist, const struct evsel *original, const int_vec *cpus)
{
	struct evsel *evsel = evlist__add(evlist);

	evsel->storage = original->storage;
	evsel->request = original->request;
	evsel->request.call_graph = copy_text(original->request.call_graph);
	evsel->request.breakpoint_symbol = copy_text(original->request.breakpoint_symbol);
	evsel->counting = original->counting;
	evsel->counting.unit = copy_text(original->counting.unit);
	evsel->counting.family = copy_text(original->counting.family);
	evsel->counting.pmu = copy_text(original->counting.pmu);
	evsel__set_name(evsel, xstrdup(original->name));
	vec_for_each(cpu, cpus)
		vec_push(&evsel->cpus, *cpu);
	return evsel;
}

/* Adds the group as it runs on one PMU. Members that need no such PMU join it there, on its CPUs. */
static void add_group_on(struct evlist *evlist, const struct event_resolver *resolver, const struct group_syntax *group,
                         const struct pmu *pmu)
{
	const size_t first = evlist->evsels.count;

	vec_for_each(event, &resolver->events) {
		if (event->sibling && event->sibling != pmu)
			continue;

		struct evsel *evsel = evlist__add_copy(evlist, event->evsel, pmu ? &pmu->cpus : &event->evsel->cpus);

		if (group->braced)
			evsel->leader = evlist__at(evlist, first);
		modifiers__apply(&event->modifiers, evsel);
	}
	if (group->braced)
		evlist__set_group(evlist, first, evlist->evsels.count - first, group->name);
}

static bool is_first_on_its_pmu(const struct event_resolver *resolver, const struct resolved_event *event)
{
	const struct resolved_event *first = resolver->events.items;

	while (first->sibling != event->sibling)
		first++;
	return first == event;
}

static void add_group(struct evlist *evlist, const struct event_resolver *resolver, const struct group_syntax *group)
{
	const size_t before = evlist->evsels.count;

	vec_for_each(event, &resolver->events) {
		if (event->sibling && is_first_on_its_pmu(resolver, event))
			add_group_on(evlist, resolver, group, event->sibling);
	}
	if (evlist->evsels.count == before)
		add_group_on(evlist, resolver, group, NULL);
}

static int resolve_group(struct event_resolver *resolver, const struct group_syntax *group, struct error *err)
{
	resolver->events.count = 0;
	for (const struct event_syntax *syntax = group->events; syntax; syntax = syntax->next) {
		if (event_resolver__add(resolver, syntax, err))
			return -1;
	}
	vec_for_each(event, &resolver->events) {
		if (event->syntax != group->events && (event->modifiers.pinned || event->modifiers.exclusive))
			return error__set(err, "D and e apply to a whole group. Move them from '%s' to after the '}'.",
			                  event->syntax->text);
		if (modifiers__add(&event->modifiers, group->modifiers, err))
			return -1;
	}
	return 0;
}

static void move_events(struct evlist *to, struct evlist *from)
{
	vec_for_each(evsel, &from->evsels) {
		(*evsel)->index = (u32)to->evsels.count;
		vec_push(&to->evsels, *evsel);
	}
	from->evsels.count = 0;
}

int parse_events(struct evlist *evlist, const char *text, struct error *err)
{
	auto_struct(event_resolver) resolver = { 0 };
	auto_struct(evlist) parsed = { 0 };
	auto_arena struct arena arena = { 0 };
	struct group_syntax *groups;
	struct error reason;
	int result = syntax__parse_events(&arena, text, &groups, &reason);

	for (const struct group_syntax *group = groups; group && !result; group = group->next) {
		result = resolve_group(&resolver, group, &reason);
		if (!result)
			add_group(&parsed, &resolver, group);
	}
	if (result)
		return error__set_code(err, reason.code, "cannot use the event '%.200s': %s", text, reason.text);
	move_events(evlist, &parsed);
	return 0;
}
