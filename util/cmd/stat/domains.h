/* Which cluster or cache each CPU belongs to. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

#define MAX_CACHE_LEVEL 9

struct cpu_domains {
	int cache_level; /* zero for clusters */
	int_vec ids;     /* by CPU; -1 for none. A cache has the number of its first CPU. */
};

/* These fail if no CPU has one. A `wanted` level of zero stands for the last. */
int cpu_domains__read_clusters(struct cpu_domains *domains, struct error *err);
int cpu_domains__read_caches(struct cpu_domains *domains, int wanted, struct error *err);

static inline int cpu_domains__id(const struct cpu_domains *domains, int cpu)
{
	return (size_t)cpu < domains->ids.count ? domains->ids.items[cpu] : -1;
}
