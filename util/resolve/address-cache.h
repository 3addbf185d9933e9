/*
 * What a consumer made of recent addresses. An address's line of the cache depends only on its place in its page,
 * which is the same wherever a binary is mapped. So the line can be asked for early, without a search of the maps.
 */
#pragma once

#include "util/resolve/resolver.h"

#define ADDRESS_LINE_BITS 12
#define ADDRESS_WAY_BITS 2

/* A tag holds the offset's next bits, the entry's mode, and the DSO's number. */
#define TAG_OFFSET_BITS 40
#define TAG_MODE_BITS 4

struct address_slot {
	u64 tag;
	union {
		u32 memo[2];
		void *pointer;
	};
};

struct address_cache {
	struct address_slot lines[1 << ADDRESS_LINE_BITS][1 << ADDRESS_WAY_BITS];
	struct address_slot spare; /* for an address that fits in no tag */
};

static inline void address_cache__prefetch(const struct address_cache *cache, u64 address)
{
	prefetch(cache->lines[address % ARRAY_SIZE(cache->lines)]);
}

/* The slot is zeroed if it held another address. */
static inline struct address_slot *address_cache__slot(struct address_cache *cache, struct frame_address at,
                                                       const struct chain_entry *entry)
{
	const s64 page = (s64)at.offset >> ADDRESS_LINE_BITS;
	const u64 lifted = (u64)page + BIT(TAG_OFFSET_BITS - 1), number = at.dso ? (u64)at.dso->index + 2 : 1;
	const u64 tag =
		(number << TAG_MODE_BITS | (u64)entry->cpumode << 1 | entry->is_return) << TAG_OFFSET_BITS | lifted;
	struct address_slot *slot = &cache->lines[at.offset % ARRAY_SIZE(cache->lines)]
	                                         [tag * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ADDRESS_WAY_BITS)];

	if (unlikely(lifted >> TAG_OFFSET_BITS || number >> (64 - TAG_OFFSET_BITS - TAG_MODE_BITS)))
		return memset(&cache->spare, 0, sizeof(cache->spare));
	if (unlikely(slot->tag != tag))
		*slot = (struct address_slot){ .tag = tag };
	return slot;
}
