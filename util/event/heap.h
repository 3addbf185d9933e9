/* The events of record --heap, as a recording holds them. See HEAP in Documentation/perf-format.adoc. */
#pragma once

#include "util/event/sample.h"

#define HEAP_ALLOCATED_EVENT "heap-allocated"
#define HEAP_LIVE_EVENT "heap-live"

/* The raw data of both. A sample of heap-live is taken when its block's life ends. */
struct heap_block {
	u64 address, size;
	u64 bytes; /* that it stands for */
	u64 allocated_at;
};

static inline bool evsel__is_heap_live(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_BREAKPOINT && evsel->name && !strcmp(evsel->name, HEAP_LIVE_EVENT);
}

/* Whether it is one of the two, whose periods are bytes. */
static inline bool evsel__is_heap(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_BREAKPOINT && evsel->name &&
	       (!strcmp(evsel->name, HEAP_ALLOCATED_EVENT) || !strcmp(evsel->name, HEAP_LIVE_EVENT));
}

static inline bool evlist__has_heap(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if (evsel__is_heap_live(evsel))
			return true;
	}
	return false;
}

/* Zeroed for a sample that is too short. */
static inline struct heap_block sample__heap_block(const struct sample *sample)
{
	struct heap_block block = { 0 };

	if (sample->raw_size >= sizeof(block))
		memcpy(&block, sample->raw, sizeof(block));
	return block;
}
