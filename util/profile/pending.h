/*
 * Samples on their way into a collector's aggregate. Its tables outgrow the cache, and each look-up needs the one
 * before. So samples wait until there are many, and all take each step together, with their memory asked for ahead:
 *
 *   frames -> memos    by the cache of addresses or that of spans, or else a search
 *   memos -> a node    by the cache of paths, or else a walk down the stack table
 */
#pragma once

#include "util/profile/aggregate.h"
#include "util/profile/anchor.h"

#define PENDING_FRAMES 768
#define RECENT_THREADS 16
#define ADDRESS_CACHE_BITS 14
#define SPAN_CACHE_BITS 14
#define PATH_CACHE_BITS 14

/* A frame's owner is its DSO's number, and below that these bits. */
enum owner_bits {
	OWNER_IS_RETURN = 1,
	OWNER_CPUMODE_SHIFT = 1,
	OWNER_IS_SELF = 16,  /* it is no frame of the stack, but says where the sample was taken */
	OWNER_HAS_MEMO = 32, /* in place of the offset */
	OWNER_DSO_SHIFT = 6,
};

struct pending_frame {
	struct frame_address at;
	u32 owner;
	u32 level; /* zero with OWNER_IS_SELF; the stack's frames count from one, innermost first */
};

struct pending_sample {
	struct timed_sample timed; /* its node is the one outside its frames, until the stack's is found */
	u32 first_frame, end_frame;
	u64 path; /* a hash of that node and the memos */
};

struct address_slot {
	u64 offset;
	u32 owner; /* never zero */
	u32 memo;
};

/* A long function has many addresses. Those in one granule that have one location need only one search. */
struct span_slot {
	u32 granule, owner, memo;
	u16 high_granule;
	u8 first, length; /* less one */
};

struct path_slot {
	u64 path;
	u32 node;
};

/* A sample whose path is not in the cache, on its way to its leaf. */
struct path_walker {
	u32 node, next_step, end_step;
	u32 sample;
};

struct pending_caches {
	struct address_slot addresses[1 << ADDRESS_CACHE_BITS];
	struct span_slot spans[1 << SPAN_CACHE_BITS];
	struct path_slot paths[1 << PATH_CACHE_BITS];
};

struct pending {
	struct pending_caches *caches; /* of one session, from its first sample on */
	u32 path_salt;                 /* a new one empties the paths */

	VEC(struct pending_frame) frames;
	VEC(struct pending_sample) samples;

	u32_vec memos; /* for each frame */
	u32_vec misses;
	u64_vec sums;
	u32_vec steps; /* locations, outermost first */
	VEC(struct path_walker) walkers;

	struct anchor anchors[RECENT_THREADS];

	/* The last walk. With generated code, which no anchor has, the next ones mostly begin as it does. */
	u32 last_start;
	u32_vec last_steps, last_nodes;
};

static inline u32 frame_owner(struct frame_address at, struct chain_entry entry)
{
	return (at.dso ? at.dso->index + 2 : 1) << OWNER_DSO_SHIFT | (u32)entry.cpumode << OWNER_CPUMODE_SHIFT |
	       entry.is_return;
}

/* Only what the resolver needs of it. */
static inline struct chain_entry pending_frame__entry(const struct pending_frame *frame)
{
	return (struct chain_entry){ .ip = frame->at.offset,
		                     .cpumode = frame->owner >> OWNER_CPUMODE_SHIFT & PERF_RECORD_MISC_CPUMODE_MASK,
		                     .is_return = frame->owner & OWNER_IS_RETURN };
}

static inline struct address_slot *pending__address_slot(struct pending *pending, u64 offset, u32 owner)
{
	return &pending->caches->addresses[(offset + ((u64)owner << 24)) * UINT64_C(0x9e3779b97f4a7c15) >>
	                                   (64 - ADDRESS_CACHE_BITS)];
}

static inline void pending__forget_paths(struct pending *pending)
{
	pending->path_salt++;
	pending->last_start = 0;
	for (size_t i = 0; i < RECENT_THREADS; i++)
		pending->anchors[i].key.root = 0;
}

struct collector;

/* Until then the aggregate lacks the last samples. The session that they came from must still be there. */
void collector__flush(struct collector *collector);
void pending__free(struct pending *pending);
