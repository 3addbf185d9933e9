/*
 * A recent stack of a thread, with the node of each caller. A deep stack mostly begins as that one does, so only its
 * inner frames are looked up. A zeroed one is empty.
 */
#pragma once

#include "util/base/vec.h"

#define SHORTEST_ANCHORED_STACK 12

/* Equal addresses are equal frames only while these are equal. */
struct anchor_key {
	u64 maps_version;
	u32 root;
	u32 are_returns;
};

struct anchor {
	struct anchor_key key;
	u64_vec ips; /* in user code, outermost first */
	u32_vec nodes;

	/* The last sample that used it, whose callers it takes once their nodes are known. */
	u32 next_sample;  /* among the pending ones, plus one */
	u32 next_shared;  /* of `ips` */
	u64_vec next_ips; /* the others, innermost first */
};

/* `ips` are the sample's outer callers, innermost first. Returns how many the anchor has, from the last one on. */
static inline u32 anchor__share(struct anchor *anchor, struct anchor_key key, const unaligned_u64 *ips, u32 count,
                                u32 sample)
{
	u32 shared = 0;

	if (unlikely(anchor->key.maps_version != key.maps_version || anchor->key.root != key.root ||
	             anchor->key.are_returns != key.are_returns)) {
		anchor->key = key;
		anchor->ips.count = anchor->nodes.count = 0;
	}
	for (const size_t limit = MIN(anchor->ips.count, (size_t)count); shared < limit; shared++) {
		if (anchor->ips.items[shared] != ips[count - 1 - shared])
			break;
	}
	anchor->next_sample = sample + 1;
	anchor->next_shared = shared;
	anchor->next_ips.count = count - shared;
	memcpy(vec_reserve(&anchor->next_ips, count + 1), ips, (count - shared) * sizeof(u64));
	return shared;
}

/* The node of that many outer callers. */
static inline u32 anchor__node(const struct anchor *anchor, u32 shared)
{
	return shared ? anchor->nodes.items[shared - 1] : anchor->key.root;
}

static inline void anchor__free(struct anchor *anchor)
{
	vec_free(&anchor->ips);
	vec_free(&anchor->nodes);
	vec_free(&anchor->next_ips);
}
