#include "util/cmd/stat/domains.h"

#include <ctype.h>

#include "util/base/file.h"
#include "util/sys/sysfs.h"

/* The number that a file starts with, or -1. `index` is that of a cache, or -1 for the topology. */
static int read_first(int cpu, int index, const char *file)
{
	auto_free char *text =
		index < 0 ? read_linef("%s/devices/system/cpu/cpu%d/topology/%s", sysfs_root(), cpu, file)
			  : read_linef("%s/devices/system/cpu/cpu%d/cache/index%d/%s", sysfs_root(), cpu, index, file);

	return text && isdigit((u8)*text) ? (int)strtol(text, NULL, 10) : -1;
}

static bool has_any(const struct cpu_domains *domains)
{
	vec_for_each(id, &domains->ids) {
		if (*id >= 0)
			return true;
	}
	return false;
}

int cpu_domains__read_clusters(struct cpu_domains *domains, struct error *err)
{
	for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
		vec_push(&domains->ids, read_first(cpu, -1, "cluster_id"));
	return has_any(domains) ? 0 : error__set(err, "this machine has no clusters. Use --per-cache or --per-die.");
}

int cpu_domains__read_caches(struct cpu_domains *domains, int wanted, struct error *err)
{
	const int count = (int)sysconf(_SC_NPROCESSORS_CONF);

	domains->cache_level = wanted;
	for (int cpu = 0; cpu < count && !wanted; cpu++) {
		for (int index = 0, level; (level = read_first(cpu, index, "level")) > 0; index++)
			domains->cache_level = MAX(domains->cache_level, level);
	}
	for (int cpu = 0; cpu < count; cpu++) {
		int index = 0, level;

		while ((level = read_first(cpu, index, "level")) > 0 && level != domains->cache_level)
			index++;
		vec_push(&domains->ids, level > 0 ? read_first(cpu, index, "shared_cpu_list") : -1);
	}
	return has_any(domains) ? 0 : error__set(err, "sysfs tells of no such cache. 'lscpu -C' shows the levels.");
}
