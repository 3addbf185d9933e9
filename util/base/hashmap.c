#include "util/base/hashmap.h"

u64 hash_bytes(const void *bytes, size_t size)
{
	const u8 *at = bytes;
	u64 hash = size, tail = 0;

	for (; size >= 8; size -= 8, at += 8)
		hash = hash_pair(hash, load_u64(at));
	if (size)
		memcpy(&tail, at, size);
	return hash_pair(hash, tail);
}

u64 fingerprint_text(u64 seed, const char *text)
{
	size_t size = strlen(text);
	u64 salt = scramble(seed + 1), sum = 0, tail = 0;

	for (; size >= 8; size -= 8, text += 8, salt += UINT64_C(0x9e3779b97f4a7c15))
		sum += scramble(load_u64(text) ^ salt);
	memcpy(&tail, text, size);
	return sum + scramble(tail ^ salt);
}

void hashmap__grow(struct hashmap *map)
{
	struct hashmap old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->entries = table_alloc(map->capacity * sizeof(*map->entries));
	hashmap_for_each(entry, &old)
		*hashmap__probe(map, entry->key, entry->key2) = *entry;
	hashmap__free(&old);
}

void hashmap__remove(struct hashmap *map, u64 key, u64 key2)
{
	if (!hashmap__get(map, key, key2).number)
		return;

	const size_t mask = map->capacity - 1;
	size_t hole = (size_t)(hashmap__probe(map, key, key2) - map->entries);

	/* Shift back each later entry whose probe sequence crosses the hole. */
	for (size_t at = (hole + 1) & mask; map->entries[at].value.number; at = (at + 1) & mask) {
		const size_t home = hash_pair(map->entries[at].key, map->entries[at].key2) & mask;

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->entries[hole] = map->entries[at];
			hole = at;
		}
	}
	map->entries[hole].value.number = 0;
	map->count--;
}

void hashmap__clear(struct hashmap *map)
{
	if (map->count)
		memset(map->entries, 0, map->capacity * sizeof(*map->entries));
	map->count = 0;
}

void hashmap__free(struct hashmap *map)
{
	table_free(map->entries, map->capacity * sizeof(*map->entries));
	*map = (struct hashmap){ 0 };
}
