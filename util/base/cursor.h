/*
 * A bounds-checked, endian-aware reader of binary input. Reading past the end gives zeros and sets `failed`,
 * so a parser checks once, after its last read.
 */
#pragma once

#include <byteswap.h>

#include "util/base/base.h"

struct cursor {
	const u8 *at, *end;
	bool swap;
	bool failed;
};

static inline struct cursor cursor__over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ .at = bytes, .end = size ? (const u8 *)bytes + size : bytes, .swap = swap };
}

static inline size_t cursor__left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor__fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->at = cursor->end;
}

/* The next `size` bytes, or NULL. */
static inline const void *cursor__take(struct cursor *cursor, u64 size)
{
	if (unlikely(size > cursor__left(cursor))) {
		cursor__fail(cursor);
		return NULL;
	}

	const u8 *taken = cursor->at;

	/* An empty cursor may hold NULL, to which not even zero may be added. */
	cursor->at = size ? taken + size : taken;
	return taken;
}

static inline const void *cursor__take_array(struct cursor *cursor, u64 count, size_t item_size)
{
	u64 size;

	return cursor__take(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor__split(struct cursor *cursor, u64 size)
{
	const void *bytes = cursor__take(cursor, size);
	struct cursor part = cursor__over(bytes, bytes ? size : 0, cursor->swap);

	part.failed = cursor->failed;
	return part;
}

static inline u8 cursor__u8(struct cursor *cursor)
{
	const u8 *at = cursor__take(cursor, 1);

	return at ? *at : 0;
}

static inline u16 cursor__u16(struct cursor *cursor)
{
	const void *at = cursor__take(cursor, sizeof(u16));
	u16 value = 0;

	if (at)
		memcpy(&value, at, sizeof(value));
	return cursor->swap ? bswap_16(value) : value;
}

static inline u32 cursor__u32(struct cursor *cursor)
{
	const void *at = cursor__take(cursor, sizeof(u32));
	const u32 value = at ? load_u32(at) : 0;

	return cursor->swap ? bswap_32(value) : value;
}

static inline u64 cursor__u64(struct cursor *cursor)
{
	const void *at = cursor__take(cursor, sizeof(u64));
	const u64 value = at ? load_u64(at) : 0;

	return cursor->swap ? bswap_64(value) : value;
}

/* A NUL-terminated string, or "" when there is no terminator. */
static inline const char *cursor__string(struct cursor *cursor)
{
	const u8 *nul = cursor__left(cursor) ? memchr(cursor->at, 0, cursor__left(cursor)) : NULL;

	if (!nul) {
		cursor__fail(cursor);
		return "";
	}

	const char *text = (const char *)cursor->at;

	cursor->at = nul + 1;
	return text;
}
