#include "util/base/interner.h"

/* Values with equal hashes are told apart by the map's second key, which counts collisions. */
static s64 find(const struct interner *interner, const void *bytes, size_t size, u64 hash, u64 *collisions)
{
	for (*collisions = 0;; ++*collisions) {
		const u64 found = hashmap__get(&interner->ids, hash, *collisions).number;

		if (!found)
			return -1;

		const struct interned *value = &interner->values.items[found - 1];

		if (value->size == size && (!size || !memcmp(value->bytes, bytes, size)))
			return (s64)found - 1;
	}
}

s64 interner__find(const struct interner *interner, const void *bytes, size_t size)
{
	u64 collisions;

	return find(interner, bytes, size, hash_bytes(bytes, size), &collisions);
}

u32 interner__add(struct interner *interner, const void *bytes, size_t size)
{
	const u64 hash = hash_bytes(bytes, size);
	u64 collisions;
	const s64 id = find(interner, bytes, size, hash, &collisions);

	if (id >= 0)
		return (u32)id;
	vec_push(&interner->values, (struct interned){ arena__strndup(&interner->arena, bytes, size), size });
	hashmap__slot(&interner->ids, hash, collisions)->number = interner->values.count;
	return (u32)interner->values.count - 1;
}

void interner__free(struct interner *interner)
{
	hashmap__free(&interner->ids);
	vec_free(&interner->values);
	arena__free(&interner->arena);
}
