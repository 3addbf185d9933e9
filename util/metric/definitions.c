#include "util/metric/definitions.h"

#include <ctype.h>
#include <strings.h>

#include "util/base/text.h"

void definitions__init(struct definitions *set, enum latency_choice latency)
{
	*set = (struct definitions){ .latency = latency };
	pmus__scan(&set->pmus);
	vec_for_each(pmu, &set->pmus) {
		if (pmu->is_core)
			vec_push(&set->cores, pmu);
	}
	if (!set->cores.count)
		vec_push(&set->cores, NULL);
}

void definitions__free(struct definitions *set)
{
	pmus__free(&set->pmus);
	vec_free(&set->cores);
	vec_free(&set->all);
	interner__free(&set->names);
	vec_free(&set->latest);
	string_vec__free(&set->notices);
}

static char *in_lower_case(const char *name)
{
	char *copy = xstrdup(name);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((u8)*at);
	return copy;
}

static const char *keep(struct definitions *set, const char *text)
{
	return text ? arena__strdup(&set->names.arena, text) : NULL;
}

struct definition *definitions__add(struct definitions *set, const struct definition *model)
{
	auto_free char *key = in_lower_case(model->name);
	const u32 id = interner__add(&set->names, key, strlen(key));
	struct definition *added = arena__memdup(&set->names.arena, model, sizeof(*model));
	const char **const texts[] = { &added->name, &added->core,  &added->formula, &added->description,
		                       &added->unit, &added->terms, &added->pmu };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = keep(set, *texts[i]);
	added->namesake = *vec_item_for(&set->latest, id);
	set->latest.items[id] = added;
	vec_push(&set->all, added);
	return added;
}

void definitions__add_alias(struct definitions *set, struct definition *metric, const char *alias, const char *name)
{
	const struct formula_alias entry = { keep(set, alias), keep(set, name), metric->aliases };

	metric->aliases = arena__memdup(&set->names.arena, &entry, sizeof(entry));
}

static void add_group(struct definitions *set, struct definition *metric, const char *name)
{
	const struct metric_group entry = { keep(set, name), metric->groups };

	metric->groups = arena__memdup(&set->names.arena, &entry, sizeof(entry));
}

/* AMD's and Arm's names for the top-down levels also get Intel's, which --topdown asks for. */
void definitions__add_groups(struct definitions *set, struct definition *metric, const char *groups)
{
	auto_strings string_vec names = { 0 };

	split_list(&names, groups, ";");
	vec_for_each(name, &names) {
		const char *level = after_prefix(*name, "PipelineL") ?: after_prefix(*name, "Topdown_L");
		auto_free char *usual = level ? xasprintf("TopdownL%s", level) : NULL;

		add_group(set, metric, *name);
		if (usual)
			add_group(set, metric, usual);
	}
}

bool definition__is_in_group(const struct definition *metric, const char *group)
{
	const struct metric_group *each = metric->groups;

	while (each && strcasecmp(each->name, group) != 0)
		each = each->next;
	return each;
}

struct definition *definitions__find(const struct definitions *set, const char *name, bool is_event, const char *core,
                                     bool prefers_built_in)
{
	auto_free char *key = in_lower_case(name);
	const s64 id = interner__find(&set->names, key, strlen(key));
	struct definition *found = NULL;

	for (struct definition *each = id < 0 ? NULL : set->latest.items[id]; each; each = each->namesake) {
		if (!each->terms == is_event || (each->core && strcmp(each->core, core ?: "") != 0))
			continue;
		if (each->is_built_in == prefers_built_in)
			return each;
		found = found ?: each;
	}
	return found;
}

bool definitions__offer(const struct definitions *set, const struct definition *metric, const struct pmu *core)
{
	return metric->formula && !metric->is_hidden &&
	       definitions__find(set, metric->name, false, core ? core->name : NULL, false) == metric;
}
