#include "util/pmu/pmu.h"

#include <fnmatch.h>
#include <strings.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sys/id-set.h"
#include "util/sys/sysfs.h"

static bool read_pmu(struct pmu *pmu, const char *devices, const char *name)
{
	auto_free char *type = read_linef("%s/%s/type", devices, name);
	u64 number;

	if (!type || !parse_u64(type, &number) || number > UINT32_MAX)
		return false;

	auto_free char *cpus = read_linef("%s/%s/cpus", devices, name);
	struct error reason;

	/* A core PMU whose CPUs are all offline can count nothing. */
	if (cpus && !*cpus)
		return false;
	*pmu = (struct pmu){
		.name = xstrdup(name),
		.directory = xasprintf("%s/%s", devices, name),
		.type = (u32)number,
		.is_core = cpus || !strcmp(name, "cpu") || !strcmp(name, "cpum_cf"),
	};
	if (!cpus)
		cpus = read_linef("%s/cpumask", pmu->directory);
	if (cpus && *cpus && id_set__parse(&pmu->cpus, cpus, "CPUs", &reason))
		pr_debug("PMU %s: %s", name, reason.text);
	return true;
}

void pmus__scan(pmu_list *pmus)
{
	auto_free char *devices = xasprintf("%s/bus/event_source/devices", sysfs_root());
	auto_strings string_vec names = { 0 };
	struct pmu pmu;

	list_directory(devices, &names);
	vec_for_each(name, &names) {
		if (read_pmu(&pmu, devices, *name))
			vec_push(pmus, pmu);
	}
}

void pmus__free(pmu_list *pmus)
{
	vec_for_each(pmu, pmus) {
		free(pmu->name);
		free(pmu->directory);
		vec_free(&pmu->cpus);
	}
	vec_free(pmus);
}

bool pmus__are_hybrid(const pmu_list *pmus)
{
	size_t cores = 0;

	vec_for_each(pmu, pmus)
		cores += pmu->is_core && pmu->cpus.count;
	return cores > 1;
}

static bool name_matches(const char *name, const char *pattern)
{
	const char *suffix = after_prefix(name, pattern);

	if (suffix && *suffix == '_' && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")])
		return true;
	return !fnmatch(pattern, name, 0);
}

bool pmu__matches(const struct pmu *pmu, const char *pattern)
{
	const char *short_name = after_prefix(pmu->name, "uncore_");

	return name_matches(pmu->name, pattern) || (short_name && name_matches(short_name, pattern));
}

static bool describes_another_event(const char *file)
{
	return ends_with(file, ".scale") || ends_with(file, ".unit") || ends_with(file, ".per-pkg") ||
	       ends_with(file, ".snapshot");
}

void pmu__list_events(const struct pmu *pmu, string_vec *names)
{
	auto_free char *directory = xasprintf("%s/events", pmu->directory);
	auto_strings string_vec files = { 0 };

	list_directory(directory, &files);
	vec_for_each(file, &files) {
		if (!describes_another_event(*file))
			vec_push(names, xstrdup(*file));
	}
}

void pmu__list_terms(const struct pmu *pmu, string_vec *names)
{
	auto_free char *directory = xasprintf("%s/format", pmu->directory);

	list_directory(directory, names);
}

/* Events are typed in any case. */
static char *read_event_file(const struct pmu *pmu, const char *event, const char *ending)
{
	auto_strings string_vec names = { 0 };

	pmu__list_events(pmu, &names);
	vec_for_each(name, &names) {
		if (!strcasecmp(*name, event))
			return read_linef("%s/events/%s%s", pmu->directory, *name, ending);
	}
	return NULL;
}

char *pmu__event_terms(const struct pmu *pmu, const char *event)
{
	return read_event_file(pmu, event, "");
}

bool pmu__has_event(const struct pmu *pmu, const char *event)
{
	auto_free char *terms = pmu ? pmu__event_terms(pmu, event) : NULL;

	return terms;
}

void pmu__read_counting(const struct pmu *pmu, const char *event, struct evsel_counting *counting)
{
	auto_free char *scale = read_event_file(pmu, event, ".scale");
	auto_free char *per_package = read_event_file(pmu, event, ".per-pkg");
	auto_free char *snapshot = read_event_file(pmu, event, ".snapshot");

	counting->unit = read_event_file(pmu, event, ".unit");
	if (!scale || !parse_double(scale, &counting->scale))
		counting->scale = 0;
	counting->per_package = per_package;
	counting->snapshot = snapshot;
}
