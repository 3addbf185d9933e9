#include "util/cmd/probe/plan.h"

#include "util/cmd/probe/arguments.h"

#define RETURN_SUFFIX "__return"

/* Leaves room for a line, the suffix and a number. */
#define LONGEST_STEM (LONGEST_EVENT_NAME - 14)

/* Sites with the same wanted name and the same fields become one event. */
struct planned_event {
	const char *group, *wanted, *fields;
	const char *name;
};

struct probe_planner {
	struct probe_plan *plan;
	struct probe_target *target;
	const struct probe_request *request;
	size_t first_definition;
	VEC(struct planned_event) events;
};

static const char *keep(struct probe_plan *plan, struct outbuf *text)
{
	const char *kept = arena__strdup(&plan->arena, outbuf__string(text));

	outbuf__free(text);
	return kept;
}

static const char *choose_group(const struct probe_planner *planner, const struct probe_site *site)
{
	if (planner->request->group)
		return planner->request->group;
	if (planner->target->kind != PROBE_PROGRAM)
		return "probe";

	auto_free char *group = site->marker.provider ? xasprintf("sdt_%s", site->marker.provider)
	                                              : xasprintf("probe_%s", path_basename(planner->target->name));

	if (site->marker.provider)
		return make_identifier(group, LONGEST_EVENT_NAME, &planner->plan->arena);
	return arena__strndup(&planner->plan->arena, group, MIN(identifier_length(group), (size_t)LONGEST_EVENT_NAME));
}

static const char *wanted_name(const struct probe_planner *planner, const struct probe_site *site)
{
	const struct probe_request *request = planner->request;
	const struct probe_point *point = &request->point;
	const bool is_named = point->name.text && !point->name.is_glob && point->kind != POINT_ADDRESS &&
	                      !signature_length(point->name.text);
	struct outbuf name = { 0 };

	outbuf__puts(&name, request->event
	                            ?: make_identifier(is_named ? point->name.text : site->function, LONGEST_STEM,
	                                               &planner->plan->arena));
	if (!request->event && point->name.text && point->kind == POINT_LINE && point->number)
		outbuf__printf(&name, "_L%" PRIu64, point->number);
	if (site->is_return)
		outbuf__puts(&name, RETURN_SUFFIX);
	return keep(planner->plan, &name);
}

static const char *join_fetches(struct probe_plan *plan, const fetch_vec *fetches, bool with_sources)
{
	struct outbuf text = { 0 };

	vec_for_each(fetch, fetches)
		outbuf__printf(&text, " %s%s%s%s%s", fetch->name ?: "", fetch->name ? "=" : "",
		               with_sources ? fetch->source : "", fetch->type ? ":" : "", fetch->type ?: "");
	return keep(plan, &text);
}

static bool is_planned(const struct probe_plan *plan, size_t first, const char *group, const char *name,
                       const char *place)
{
	for (size_t i = first; i < plan->definitions.count; i++) {
		const struct probe_definition *other = &plan->definitions.items[i];

		if (!strcmp(other->event, name) && !strcmp(other->group, group) &&
		    (!place || !strcmp(other->place, place)))
			return true;
	}
	return false;
}

static int name_event(struct probe_planner *planner, struct planned_event *event, struct error *err)
{
	struct probe_plan *plan = planner->plan;
	const bool is_first = !is_planned(plan, planner->first_definition, event->group, event->wanted, NULL);

	for (int number = 0;; number++) {
		auto_free char *name = number ? xasprintf("%s_%d", event->wanted, number) : xstrdup(event->wanted);
		const bool exists = plan->registry && probe_registry__has(plan->registry, event->group, name);

		if (strlen(name) > LONGEST_EVENT_NAME)
			return error__set(err,
			                  "the name %s is longer than the kernel's %d characters. Give a shorter one, "
			                  "as in NAME=%s.",
			                  name, LONGEST_EVENT_NAME, planner->request->point.text);
		if (exists && is_first && !plan->renames)
			return error__set(err,
			                  "the event %s:%s exists already. Remove it with 'perf probe -d %s:%s', give "
			                  "another name with NAME=, or pass -f to add a numbered one.",
			                  event->group, name, event->group, name);
		if (!exists && !is_planned(plan, 0, event->group, name, NULL)) {
			event->name = arena__strdup(&plan->arena, name);
			return 0;
		}
	}
}

static int find_event(struct probe_planner *planner, struct planned_event *event, struct error *err)
{
	const struct probe_registry *registry = planner->plan->registry;

	vec_for_each(other, &planner->events) {
		if ((!registry || registry->joins_probes) && !strcmp(other->wanted, event->wanted) &&
		    !strcmp(other->group, event->group) && !strcmp(other->fields, event->fields)) {
			event->name = other->name;
			return 0;
		}
	}
	if (name_event(planner, event, err))
		return -1;
	vec_push(&planner->events, *event);
	return 0;
}

static int plan_site(struct probe_planner *planner, const struct probe_site *site, const fetch_vec *fetches,
                     struct error *err)
{
	const struct probe_target *target = planner->target;
	struct probe_plan *plan = planner->plan;
	struct planned_event event = { .group = choose_group(planner, site),
		                       .wanted = wanted_name(planner, site),
		                       .fields = join_fetches(plan, fetches, false) };
	struct outbuf text = { 0 };
	const int result = probe_target__format_code(target, site->address, &text, err);
	u64 semaphore;

	if (site->marker.semaphore && elf_file__offset_of(target->image, site->marker.semaphore, &semaphore))
		outbuf__printf(&text, "(0x%" PRIx64 ")", semaphore);

	const char *place = keep(plan, &text);

	if (result || find_event(planner, &event, err))
		return -1;
	if (!is_planned(plan, planner->first_definition, event.group, event.name, place))
		vec_push(&plan->definitions,
		         (struct probe_definition){ event.group, event.name, place, join_fetches(plan, fetches, true),
		                                    target->kind == PROBE_PROGRAM, site->is_return, 0 });
	return 0;
}

static int plan_sites(struct probe_planner *planner, const probe_sites *sites, struct error *err)
{
	const int limit = planner->target->options->max_probes;

	if (sites->count > (size_t)limit)
		return error__set(err,
		                  "'%s' stands for %zu places, and the limit is %d. Narrow it, or raise --max-probes.",
		                  planner->request->point.text, sites->count, limit);

	auto_free fetch_vec *fetches = xcalloc(sites->count, sizeof(*fetches));
	int result = fetch_arguments(fetches, sites, planner->target, planner->request, &planner->plan->arena, err);

	/* The sites that have every argument come first, and so get the plain name. */
	size_t most = 0;

	for (size_t i = 0; i < sites->count; i++)
		most = MAX(most, fetches[i].count);
	for (size_t count = most + 1; count--;) {
		for (size_t i = 0; i < sites->count && !result; i++)
			result = fetches[i].count == count ? plan_site(planner, &sites->items[i], &fetches[i], err) : 0;
	}
	for (size_t i = 0; i < sites->count; i++)
		vec_free(&fetches[i]);
	return result;
}

int probe_plan__add(struct probe_plan *plan, struct probe_target *target, const struct probe_request *request,
                    struct error *err)
{
	struct probe_planner planner = {
		.plan = plan, .target = target, .request = request, .first_definition = plan->definitions.count
	};
	auto_vec probe_sites sites = { 0 };
	bool needs_variables = false;

	for (size_t i = 0; i < request->argument_count; i++)
		needs_variables |= request->arguments[i].kind != ARGUMENT_RAW;

	const int result = probe_sites__find(&sites, target, &request->point, needs_variables, &plan->arena, err)
	                           ?: plan_sites(&planner, &sites, err);

	vec_free(&planner.events);
	return result;
}

void probe_plan__free(struct probe_plan *plan)
{
	vec_free(&plan->definitions);
	arena__free(&plan->arena);
}
