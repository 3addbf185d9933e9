/* The metrics that stat -M can name on this machine, and their groups. */
#include <fnmatch.h>

#include "util/base/outbuf.h"
#include "util/cmd/list/catalog.h"
#include "util/metric/binder.h"
#include "util/sys/id-set.h"

struct metric_lister {
	struct catalog *catalog;
	const struct catalog_query *query;
	struct metric_binder binder;
	struct hashmap listed; /* by definition and step */
	struct interner groups, memberships;
	VEC(struct outbuf) members; /* by group */
};

static const char *keep(struct catalog *catalog, const char *text)
{
	return text && *text ? arena__strdup(&catalog->strings, text) : NULL;
}

static void join_group(struct metric_lister *lister, const char *group, const char *metric)
{
	auto_free char *membership = xasprintf("%s;%s", group, metric);
	const u32 number = interner__add(&lister->groups, group, strlen(group));
	const size_t before = lister->memberships.values.count;
	struct outbuf *members = vec_item_for(&lister->members, number);

	if (interner__add(&lister->memberships, membership, strlen(membership)) == before)
		outbuf__printf(members, "%s%s", members->size ? ", " : "", metric);
}

/* A file's metric is listed even if this machine cannot compute it, so that its author learns why. */
static void add_metric(struct metric_lister *lister, const struct definition *metric, const struct pmu *core)
{
	const u32 result = metric_binder__bind(&lister->binder, metric, core);
	auto_free char *scale_unit = xasprintf("%g%s", metric->scale ?: 1, metric->unit ?: "");
	auto_outbuf struct outbuf groups = { 0 };
	auto_vec formula steps = { 0 };
	struct catalog *catalog = lister->catalog;
	struct error reason;
	const bool lacks = metric_binder__extract(&lister->binder, result, &steps, &reason);

	if (hashmap__slot(&lister->listed, (uintptr_t)metric, result)->number++ || (lacks && metric->is_built_in))
		return;
	for (const struct metric_group *group = metric->groups; group; group = group->next) {
		outbuf__printf(&groups, "%s%s", groups.size ? ";" : "", group->name);
		if (!lacks)
			join_group(lister, group->name, metric->name);
	}
	if (!(lister->query->kinds & BIT(KIND_METRIC)))
		return;
	vec_push(&catalog->events,
	         (struct listed_event){
			 .kind = KIND_METRIC,
			 .availability = lacks ? UNSUPPORTED : AVAILABLE,
			 .name = keep(catalog, metric->name),
			 .pmu = keep(catalog, core && lister->binder.set->cores.count > 1 ? core->name : NULL),
			 .groups = keep(catalog, outbuf__string(&groups)),
			 .description = keep(catalog, metric->description),
			 .long_description = keep(catalog, lacks ? reason.text : NULL),
			 .encoding = keep(catalog, metric->formula),
			 .scale_unit = keep(catalog, scale_unit) });
}

static void add_all(struct metric_lister *lister, const struct definitions *set)
{
	const struct catalog_query *query = lister->query;

	vec_for_each(core, &set->cores) {
		if (query->pmu && (!*core || fnmatch(query->pmu, (*core)->name, FNM_CASEFOLD)))
			continue;
		vec_for_each(each, &set->all) {
			if (definitions__offer(set, *each, *core))
				add_metric(lister, *each, *core);
		}
	}
	for (u32 i = 0; i < lister->members.count; i++) {
		if (query->kinds & BIT(KIND_METRIC_GROUP))
			vec_push(&lister->catalog->events,
			         (struct listed_event){
					 .kind = KIND_METRIC_GROUP,
					 .name = keep(lister->catalog, interner__bytes(&lister->groups, i)),
					 .description =
						 keep(lister->catalog, outbuf__string(&lister->members.items[i])) });
		outbuf__free(&lister->members.items[i]);
	}
}

int catalog__add_metrics(struct catalog *catalog, const struct catalog_query *query, struct error *err)
{
	auto_struct(definitions) set = { 0 };
	auto_vec int_vec cpus = { 0 };
	struct metric_lister lister = { catalog, query, .binder = { .set = &set, .cpus = &cpus } };

	definitions__init(&set, LATENCY_MEAN);
	definitions__add_built_in(&set);
	if (online_cpus(&cpus, err) || definitions__add_folders(&set, query->config, err))
		return -1;
	vec_for_each(notice, &set.notices)
		pr_warning("%s", *notice);
	add_all(&lister, &set);
	metric_binder__free(&lister.binder);
	hashmap__free(&lister.listed);
	interner__free(&lister.groups);
	interner__free(&lister.memberships);
	vec_free(&lister.members);
	return 0;
}
