/* The on-disk structures of perf.data. Documentation/perf-format.adoc describes the layout and our additions. */
#pragma once

#include "util/base/base.h"

#define DEFAULT_RECORDING "perf.data"

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_SWAPPED "2ELIFREP"
#define PERF_MAGIC_V1 "PERFFILE"
#define PERF_MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16

#define FEATURE_BITS 256

/* Ours: a kind of EVENT_UPDATE record, with pairs of an event's index and one more id of it. */
#define EVENT_UPDATE_IDS 32774

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNTS = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTIONS = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUPS = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHES = 20,
	FEATURE_SAMPLE_TIMES = 21,
	FEATURE_MEMORY_TOPOLOGY = 22,
	FEATURE_CLOCK_RESOLUTION = 23,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_CPU_DOMAINS = 32,
	FEATURE_CACHE_LINE_SIZE = 34,
	FEATURE_LAST_UPSTREAM = 35,

	/* Android's simpleperf. */
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	FEATURE_SIMPLEPERF_FILES_2 = 132,
	FEATURE_SIMPLEPERF_FIRST_MAPS = 134,

	/* Ours, from the top down. */
	FEATURE_FIRST_PRIVATE = 252,
	FEATURE_JIT_CODE = 252,
	FEATURE_UNFINISHED = 254,
	FEATURE_RECORDER_NOTES = 255,
};

struct file_section {
	u64 offset, size;
};

struct file_header {
	char magic[PERF_MAGIC_SIZE];
	u64 size;
	u64 attr_entry_size; /* an attr, then the file_section of its ids */
	struct file_section attrs, data, event_types;
	u64 features[FEATURE_BITS / 64];
};

/* Ends just before the data section of our files, and follows a spare feature table. */
struct spare_table_footer {
	u64 features[FEATURE_BITS / 64];
	char magic[8];
};

#define SPARE_TABLE_MAGIC "PERFSPR1"

static inline bool feature_bit(const u64 *bits, unsigned int feature)
{
	return bits[feature / 64] & BIT(feature % 64);
}
