#include "util/base/interner.h"

static inline bool has_bytes(const void *values, u32 id, const void *bytes)
{
	const struct interned *value = (const struct interned *)values + id, *wanted = bytes;

	return value->size == wanted->size && (!wanted->size || !memcmp(value->bytes, wanted->bytes, wanted->size));
}

static struct number_entry *probe(const struct interner *interner, const void *bytes, size_t size, u32 hash)
{
	return number_index__probe(&interner->ids, hash, has_bytes, interner->values.items,
	                           &(struct interned){ bytes, size });
}

s64 interner__find(const struct interner *interner, const void *bytes, size_t size)
{
	return interner->ids.capacity ? (s64)probe(interner, bytes, size, (u32)hash_bytes(bytes, size))->number - 1
	                              : -1;
}

u32 interner__add_hashed(struct interner *interner, const void *bytes, size_t size, u32 hash)
{
	number_index__make_room(&interner->ids, interner->values.count);

	struct number_entry *entry = probe(interner, bytes, size, hash);

	if (!entry->number) {
		vec_push(&interner->values, (struct interned){ arena__strndup(&interner->arena, bytes, size), size });
		*entry = (struct number_entry){ hash, (u32)interner->values.count };
	}
	return entry->number - 1;
}

void interner__free(struct interner *interner)
{
	number_index__free(&interner->ids);
	vec_free(&interner->values);
	arena__free(&interner->arena);
}
