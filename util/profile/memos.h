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
                             struct recent_address *recent, struct frame_address at, const struct chain_entry *entry,
                             enum memo_kind kind);

/* Puts a location into collector->pending for each waiting address. */
void collector__locate_waiting(struct collector *collector);

static inline bool recent_address__is(const struct recent_address *recent, struct frame_address at,
                                      const struct chain_entry *entry)
{
	return recent->offset == at.offset && recent->key == frame_key(at.dso, *entry);
}

static inline struct recent_address *collector__recent(struct collector *collector, struct frame_address at,
                                                       const struct chain_entry *entry)
{
	const u64 hash = (at.offset + frame_key(at.dso, *entry)) * UINT64_C(0x9e3779b97f4a7c15);

	return &collector->addresses[hash >> (64 - RECENT_ADDRESS_BITS)];
}

/* Its location may be pending. */
static inline u32 collector__memo(struct collector *collector, const struct sample_source *source,
                                  struct frame_address at, const struct chain_entry *entry, enum memo_kind kind)
{
	struct recent_address *recent = collector__recent(collector, at, entry);

	if (likely(recent_address__is(recent, at, entry) && recent->memo[kind]))
		return recent->memo[kind];
	return collector__learn_address(collector, source, recent, at, entry, kind);
}
