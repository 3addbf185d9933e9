/* From an address to its locations in a collector's aggregate, and the memos that spare finding them again. */
#pragma once

#include "util/profile/collector.h"

/* A memo is zero, a location plus one or, with this, a place in collector->inline_locations. */
#define HAS_INLINES (1U << 31)

enum memo_kind {
	MEMO_SELF,  /* for a sampled address: the function that has the symbol */
	MEMO_CHAIN, /* for one on a stack: the functions inlined there too */
};

u32 collector__self_location(struct collector *collector, struct resolver *resolver, struct frame *frame);

/* Of one of the functions that are inlined at the frame; the innermost is zero. */
u32 collector__inlined_location(struct collector *collector, struct resolver *resolver, struct frame *frame, u32 index);
u32 collector__learn_address(struct collector *collector, const struct sample_source *source,
                             struct address_slot *recent, struct frame_address at, const struct chain_entry *entry,
                             enum memo_kind kind);

/* Puts a location into collector->pending for each waiting address. */
void collector__locate_waiting(struct collector *collector);

/* Its location may be pending. */
static inline u32 collector__memo(struct collector *collector, const struct sample_source *source,
                                  struct frame_address at, const struct chain_entry *entry, enum memo_kind kind)
{
	struct address_slot *recent = address_cache__slot(&collector->addresses, at, entry);

	if (likely(recent->memo[kind]))
		return recent->memo[kind];
	return collector__learn_address(collector, source, recent, at, entry, kind);
}
