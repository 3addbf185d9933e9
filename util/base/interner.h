/*
 * Keeps one copy of each distinct byte string and numbers them from zero. The copies never move, and each is
 * 8-byte aligned and NUL-terminated. A zeroed interner is empty. Not thread-safe.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/hashmap.h"
#include "util/base/number-index.h"
#include "util/base/vec.h"

struct interned {
	const void *bytes;
	size_t size;
};

struct interner {
	struct number_index ids;
	VEC(struct interned) values;
	struct arena arena;
};

/* `hash` is the lower half of their hash_bytes(). */
u32 interner__add_hashed(struct interner *interner, const void *bytes, size_t size, u32 hash);

static inline u32 interner__add(struct interner *interner, const void *bytes, size_t size)
{
	return interner__add_hashed(interner, bytes, size, (u32)hash_bytes(bytes, size));
}

/* For bytes that will soon be added. */
static inline void interner__prefetch(const struct interner *interner, const void *bytes, size_t size)
{
	number_index__prefetch(&interner->ids, (u32)hash_bytes(bytes, size));
}

/* -1 when absent. */
s64 interner__find(const struct interner *interner, const void *bytes, size_t size);
void interner__free(struct interner *interner);
#define auto_interner __attribute__((cleanup(interner__free)))

static inline const void *interner__bytes(const struct interner *interner, u32 id)
{
	return interner->values.items[id].bytes;
}

static inline const char *interner__string(struct interner *interner, const char *text)
{
	const u32 id = interner__add(interner, text, strlen(text));

	return interner__bytes(interner, id);
}
