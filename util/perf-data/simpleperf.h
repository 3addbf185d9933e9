/* What Android's simpleperf adds to perf.data: records of its own, and features from 128 on. See perf-format(5). */
#pragma once

#include "util/perf-data/header.h"

/* Their size has 32 bits, of which `misc` holds the upper half. A longer one is split, or in old files whole. */
enum {
	SIMPLEPERF_KALLSYMS = 32769,
	SIMPLEPERF_PIECE = 32772,
	SIMPLEPERF_LAST_PIECE = 32773,
	SIMPLEPERF_EVENT_IDS = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
	SIMPLEPERF_LAST_TYPE = 32778,
};

static inline bool is_simpleperf_record(u32 type)
{
	return type >= SIMPLEPERF_KALLSYMS && type <= SIMPLEPERF_LAST_TYPE;
}

/* The numbers of its DsoType. */
enum listed_file_type {
	LISTED_KERNEL,
	LISTED_MODULE,
	LISTED_ELF,
	LISTED_DEX,
};

#define UNKNOWN_FILE_OFFSET UINT64_MAX

struct listed_symbol {
	u64 start, size;
	const char *name; /* not terminated */
	size_t name_length;
};

/* A binary, with the symbols that its samples needed. The strings point into the header. */
struct listed_file {
	const char *path; /* not terminated */
	size_t path_length;
	u32 type;
	u64 first_address,
		first_offset; /* of its code: as the symbols have it, and in the file or the module's memory */
	VEC(struct listed_symbol) symbols;
};

/* Takes the next from a payload of FEATURE_SIMPLEPERF_FILES or, as `is_protobuf` says, _FILES_2. */
bool listed_file__take(struct listed_file *file, struct cursor *payload, bool is_protobuf);

/* Names the events by FEATURE_SIMPLEPERF_META_INFO. */
void simpleperf__name_events(struct evlist *evlist, struct cursor meta_info);
