/* What a memory access counts as, from its data source. */
#pragma once

#include "util/base/base.h"

/* clang-format off */
enum access_kind {
	ACCESS_ANY, ACCESS_LOCKED, ACCESS_UNMAPPED, ACCESS_UNKNOWN,
	ACCESS_LOAD, LOAD_NO_ADDRESS, LOAD_BLOCKED_BY_DATA, LOAD_BLOCKED_BY_ADDRESS,

	/* A load is at most one of these. HITM is a hit in a line that another core has modified. */
	LOAD_UNCACHED, LOAD_IO, LOAD_MISS, LOAD_FILL_BUFFER, LOAD_L1, LOAD_L2, LOAD_LLC,
	LOAD_LOCAL_HITM, LOAD_REMOTE_HITM, LOAD_REMOTE_HIT, LOAD_LOCAL_DRAM, LOAD_REMOTE_DRAM,

	LOAD_EXCLUSIVE, LOAD_SHARED,       /* from DRAM */
	LOAD_LOCAL_PEER, LOAD_REMOTE_PEER, /* from another core's cache, modified or not */
	ACCESS_STORE, STORE_NO_ADDRESS, STORE_UNCACHED, STORE_L1_HIT, STORE_L1_MISS, STORE_NO_LEVEL,
	ACCESS_KIND_COUNT,
};
/* clang-format on */

#define KIND(kind) (1U << (kind))
#define HITM_KINDS (KIND(LOAD_LOCAL_HITM) | KIND(LOAD_REMOTE_HITM))
#define PEER_KINDS (KIND(LOAD_LOCAL_PEER) | KIND(LOAD_REMOTE_PEER))

/* KIND() of each that applies. */
u32 access_kinds(u64 data_src, bool has_address);

struct access_counts {
	u64 of[ACCESS_KIND_COUNT];
};

static inline void access_counts__add(struct access_counts *counts, u32 kinds)
{
	for (; kinds; kinds &= kinds - 1)
		counts->of[__builtin_ctz(kinds)]++;
}

static inline u64 access_counts__sum(const struct access_counts *counts, u32 kinds)
{
	u64 sum = 0;

	for (; kinds; kinds &= kinds - 1)
		sum += counts->of[__builtin_ctz(kinds)];
	return sum;
}
