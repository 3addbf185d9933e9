/*
 * The sampled blocks that are in use. Each keeps its sample of heap-allocated, which is written once more, as a sample
 * of heap-live, when the block is freed or its program or the file ends.
 */
#pragma once

#include "util/record/summary.h"

struct heap_blocks {
	const struct evsel *allocated, *live; /* NULL without --heap */
	struct outbuf *out;
	struct record_totals *totals;
	struct hashmap processes; /* by pid */
	struct hashmap threads;   /* that have not exited: tid to pid */
	struct interner comms;
	u64 now, moved_bytes;
	u64 allocated_bytes, used_bytes, peak_bytes, peak_time, leaked_bytes;
	struct interner unseen; /* the programs that did not load the library */
};

void heap_blocks__init(struct heap_blocks *heap, const struct evlist *evlist, struct record_totals *totals);
void heap_blocks__free(struct heap_blocks *heap);

static inline bool heap_blocks__own(const struct heap_blocks *heap, const struct evsel *evsel)
{
	return unlikely(heap->live) && (evsel == heap->allocated || evsel == heap->live);
}

/* A completed sample of heap-allocated, or the hit of a free. Writes what comes of it. */
void heap_blocks__add(struct heap_blocks *heap, const struct evsel *evsel, const struct record *record,
                      struct stack_verdict verdict);

/* Takes note of any other record, and writes it. */
void heap_blocks__follow(struct heap_blocks *heap, const struct evsel *evsel, const struct record *record);

/* Writes what is in use as not freed, and goes on holding it. */
void heap_blocks__end_file(struct heap_blocks *heap);
void heap_blocks__print_summary(const struct heap_blocks *heap);
