/* The records in which `perf stat record` keeps counts. Documentation/perf-format.adoc describes them. */
#pragma once

#include "util/cmd/stat/counts.h"

enum {
	EVENT_UPDATE_UNIT = 0,
	EVENT_UPDATE_SCALE = 1,
	EVENT_UPDATE_CPUS = 3,

	/* Ours. Upstream passes over them. */
	EVENT_UPDATE_CGROUP = 0x100,
	EVENT_UPDATE_METRIC = 0x101,
};

enum stat_setting {
	SETTING_AGGREGATION,
	SETTING_INTERVAL_MS,
	SETTING_SCALE,
	SETTING_CACHE_LEVEL, /* only from upstream 6.5 on, which numbers the aggregations differently */
};

/* Ours: this, an enum aggregation and any struct cpu_domains follow the settings, where upstream does not look. */
#define AGGREGATION_NOTE_MAGIC "PERFAGG1"

enum {
	ROUND_ENDS_INTERVAL,
	ROUND_ENDS_RUN,
};

struct stat_record {
	struct record header;
	u64 id;
	s32 cpu;
	u32 thread;
	u64 value, enabled_ns, running_ns; /* our own word, elsewhere_ns, follows unless it is zero */
} PACKED;

struct stat_round_record {
	struct record header;
	u64 ends, time_ns;
} PACKED;
