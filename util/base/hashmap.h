/*
 * An open-addressed hash map from a pair of integers to a non-zero integer or pointer.
 * A zeroed one is empty. For keys of any length, see interner.h.
 */
#pragma once

#include "util/base/base.h"

union hashmap_value {
	u64 number;
	void *pointer;
};

struct hashmap_entry {
	u64 key, key2;
	union hashmap_value value; /* zero marks a free entry */
};

struct hashmap {
	struct hashmap_entry *entries;
	size_t count, capacity;
};

static inline u64 hash_pair(u64 a, u64 b)
{
	const unsigned __int128 product =
		(unsigned __int128)(a ^ UINT64_C(0x9e3779b97f4a7c15)) * (b ^ UINT64_C(0xd1b54a32d192ed03));

	return (u64)product ^ (u64)(product >> 64);
}

u64 hash_bytes(const void *bytes, size_t size);

/* hash_pair() is nearly linear in small numbers, so sums of those would collide. */
static inline u64 scramble(u64 number)
{
	number *= UINT64_C(0x9e3779b97f4a7c15);
	number = (number ^ number >> 32) * UINT64_C(0xd1b54a32d192ed03);
	number = (number ^ number >> 32) * UINT64_C(0xd1b54a32d192ed03);
	return number ^ number >> 32;
}

/* Slower than hash_bytes(), but good enough to stand for the text: two are equal once in 2^64. */
u64 fingerprint_text(u64 seed, const char *text);

static inline struct hashmap_entry *hashmap__probe(const struct hashmap *map, u64 key, u64 key2)
{
	const size_t mask = map->capacity - 1;

	for (size_t at = hash_pair(key, key2) & mask;; at = (at + 1) & mask) {
		struct hashmap_entry *entry = &map->entries[at];

		if (!entry->value.number || (entry->key == key && entry->key2 == key2))
			return entry;
	}
}

/* Where a search for the key begins, for prefetching. The map must not be empty. */
static inline const struct hashmap_entry *hashmap__home(const struct hashmap *map, u64 key, u64 key2)
{
	return &map->entries[hash_pair(key, key2) & (map->capacity - 1)];
}

/* Zero when the key is absent. */
static inline union hashmap_value hashmap__get(const struct hashmap *map, u64 key, u64 key2)
{
	return map->capacity ? hashmap__probe(map, key, key2)->value : (union hashmap_value){ 0 };
}

void hashmap__grow(struct hashmap *map);

/* Finds or adds the key. A new value is zero, and must be set to something else before the map's next use. */
static inline union hashmap_value *hashmap__slot(struct hashmap *map, u64 key, u64 key2)
{
	if (unlikely(map->count * 8 >= map->capacity * 5))
		hashmap__grow(map);

	struct hashmap_entry *entry = hashmap__probe(map, key, key2);

	if (!entry->value.number) {
		entry->key = key;
		entry->key2 = key2;
		map->count++;
	}
	return &entry->value;
}

void hashmap__remove(struct hashmap *map, u64 key, u64 key2);
void hashmap__clear(struct hashmap *map);
void hashmap__free(struct hashmap *map);
#define auto_hashmap __attribute__((cleanup(hashmap__free)))

#define hashmap_for_each(entry, map)                                                                                   \
	for (struct hashmap_entry *entry = (map)->entries; entry && entry < (map)->entries + (map)->capacity; entry++) \
		if (entry->value.number)
