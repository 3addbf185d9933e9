#include "util/base/interner.h"

/* Their entry, or the free one where that belongs. */
static struct number_entry *probe(const struct interner *interner, const void *bytes, size_t size, u32 hash)
{
	const struct number_index *ids = &interner->ids;

	for (size_t at = number_index__home(ids, hash);; at = number_index__next(ids, at)) {
		struct number_entry *entry = &ids->entries[at];

		if (!entry->number)
			return entry;
		if (entry->hash != hash)
			continue;

		const struct interned *value = &interner->values.items[entry->number - 1];

		if (value->size == size && (!size || !memcmp(value->bytes, bytes, size)))
			return entry;
	}
}

s64 interner__find(const struct interner *interner, const void *bytes, size_t size)
{
	return interner->ids.capacity ? (s64)probe(interner, bytes, size, (u32)hash_bytes(bytes, size))->number - 1
	                              : -1;
}

u32 interner__add(struct interner *interner, const void *bytes, size_t size)
{
	const u32 hash = (u32)hash_bytes(bytes, size);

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
