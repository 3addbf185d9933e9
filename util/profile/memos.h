/* From an address to its locations in a collector's aggregate. */
#pragma once

#include "util/profile/collector.h"

/* A memo is a location or, with this, a place in collector->inline_locations. */
#define HAS_INLINES (1U << 31)

/* What stands at that place. */
enum inlines_word {
	INLINES_FRAME, /* in collector->inline_frames */
	INLINES_COUNT,
	INLINES_FIRST, /* the outermost function */
};

enum memo_kind {
	MEMO_SELF,  /* for a sampled address: the function that has the symbol */
	MEMO_CHAIN, /* for one on a stack: the functions inlined there too */
};

u32 collector__self_location(struct collector *collector, struct resolver *resolver, struct frame *frame);

/* Of one of the functions that are inlined at the frame; the innermost is zero. */
u32 collector__inlined_location(struct collector *collector, struct resolver *resolver, struct frame *frame, u32 index);
u32 collector__memo(struct collector *collector, struct frame *frame, enum memo_kind kind);

/* Sets `memos` at each of the places in `frames` that `wanted` lists. */
void collector__find_memos(struct collector *collector, const struct pending_frame *frames, const u32 *wanted,
                           size_t count, u32 *memos);
