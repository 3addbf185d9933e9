/*
 * Finds a thing's number by its hash; the caller compares the things. An entry is a third of a hashmap's, and entries
 * are in the same order at any size, so growing is fast. A zeroed one is empty.
 */
#pragma once

#include "util/base/base.h"

struct number_index {
	struct number_entry {
		u32 hash;
		u32 number; /* plus one; zero marks a free entry */
	} * entries;
	size_t capacity;
};

static inline size_t number_index__home(const struct number_index *index, u32 hash)
{
	return (u64)hash * index->capacity >> 32;
}

static inline size_t number_index__next(const struct number_index *index, size_t at)
{
	return (at + 1) & (index->capacity - 1);
}

static inline void number_index__prefetch(const struct number_index *index, u32 hash)
{
	if (index->capacity)
		prefetch(&index->entries[number_index__home(index, hash)]);
}

/* The entry of the thing for which `is_same` holds, or the free one where that belongs. The index must not be empty. */
static inline __attribute__((always_inline)) struct number_entry *
number_index__probe(const struct number_index *index, u32 hash,
                    bool (*is_same)(const void *things, u32 number, const void *wanted), const void *things,
                    const void *wanted)
{
	for (size_t at = number_index__home(index, hash);; at = number_index__next(index, at)) {
		struct number_entry *entry = &index->entries[at];

		if (!entry->number || (entry->hash == hash && likely(is_same(things, entry->number - 1, wanted))))
			return entry;
	}
}

void number_index__grow(struct number_index *index);

/* For one more entry, when it has `count`. */
static inline void number_index__make_room(struct number_index *index, size_t count)
{
	if (unlikely(count * 2 >= index->capacity))
		number_index__grow(index);
}

void number_index__free(struct number_index *index);
