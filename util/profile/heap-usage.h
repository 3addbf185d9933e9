/* The timeline of bytes in use, from the samples of heap-live. A zeroed one is empty. */
#pragma once

#include "util/event/heap.h"

struct heap_step {
	u64 time;
	s64 bytes; /* the change; after heap_usage__finish(), all that is in use from then on */
	u64 until; /* for an allocation, the end of the block's life; else zero */
};

typedef VEC(struct heap_step) heap_usage;

/* The sample as it is stored, not clipped. */
void heap_usage__add(heap_usage *usage, const struct sample *sample);
void heap_usage__merge(heap_usage *into, const heap_usage *from);

/* Puts the steps in order, and at one time the frees first. The last is at zero bytes. */
void heap_usage__finish(heap_usage *usage);
