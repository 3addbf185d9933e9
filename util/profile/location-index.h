/*
 * Finds a location's number by its key. A profile without frame pointers has locations by the hundred thousand, so an
 * entry holds only the number and a hash: a third of a hashmap's, and in the same order at any size.
 */
#pragma once

#include "util/base/hashmap.h"

struct location_index {
	struct location_entry {
		u32 hash;
		u32 number; /* plus one; zero marks a free entry */
	} * entries;
	size_t capacity;
};

static inline u32 location_hash(u64 key, u64 key2)
{
	return (u32)(hash_pair(key, key2) >> 32);
}

static inline size_t location_index__home(const struct location_index *index, u32 hash)
{
	return (u64)hash * index->capacity >> 32;
}

static inline void location_index__prefetch(const struct location_index *index, u64 key, u64 key2)
{
	if (index->capacity)
		prefetch(&index->entries[location_index__home(index, location_hash(key, key2))]);
}

void location_index__grow(struct location_index *index);
void location_index__free(struct location_index *index);
