/* The counters of /proc/schedstat: reading them, storing two readings in a recording, and their difference. */
#pragma once

#include "util/base/arena.h"
#include "util/perf-data/header.h"

#define OLDEST_SCHEDSTAT 15
#define NEWEST_SCHEDSTAT 17
#define CPU_COUNTERS 9
#define MOST_DOMAIN_COUNTERS 45
#define NO_DOMAIN (-1)

/* A line of the file: a CPU's run queue, or one of the domains in which it balances load. */
struct schedstat_line {
	int cpu, domain;
	const char *name, *mask, *cpus; /* of a domain; the name may be empty */
	u64 counters[MOST_DOMAIN_COUNTERS];
};

/* A zeroed one is empty. */
struct schedstat {
	u32 version;
	u64 jiffies;
	VEC(struct schedstat_line) lines; /* by CPU, and then by domain */
	struct arena texts;
};

static inline size_t schedstat__counters(const struct schedstat *stat, int domain)
{
	return domain == NO_DOMAIN ? CPU_COUNTERS : stat->version < 17 ? 36 : MOST_DOMAIN_COUNTERS;
}

int schedstat__read(struct schedstat *stat, struct error *err);
void schedstat__free(struct schedstat *stat);

/* NULL when there is none. */
struct schedstat_line *schedstat__find(const struct schedstat *stat, int cpu, int domain);

/* Leaves what was counted since `before`, for the CPUs and domains that both have. */
void schedstat__subtract(struct schedstat *stat, const struct schedstat *before);

/* An empty set keeps all. */
void schedstat__keep_cpus(struct schedstat *stat, const int_vec *cpus);

void schedstat__put_records(const struct schedstat *stat, struct outbuf *out);
void schedstat__describe_domains(const struct schedstat *stat, struct features *features);

/* The difference of a recording's two readings. */
int schedstat__load(struct schedstat *stat, const char *path, bool force, struct error *err);
