/* A bump allocator: many small objects that are freed together. A zeroed one is empty. Not thread-safe. */
#pragma once

#include "util/base/base.h"

struct arena {
	struct arena_block *blocks;
	u8 *next;
	size_t left;
};

void arena__add_block(struct arena *arena, size_t needed);
void arena__free(struct arena *arena);
#define auto_arena __attribute__((cleanup(arena__free)))

/* Forgets every object but keeps the newest block for reuse. */
void arena__reset(struct arena *arena);

/* The memory is 8-byte aligned and not zeroed. */
static inline void *arena__alloc(struct arena *arena, size_t size)
{
	size = ALIGN_UP(size, 8);
	if (unlikely(size >= arena->left))
		arena__add_block(arena, size);

	void *object = arena->next;

	arena->next += size;
	arena->left -= size;
	return object;
}

static inline void *arena__zalloc(struct arena *arena, size_t size)
{
	return memset(arena__alloc(arena, size), 0, size);
}

static inline void *arena__memdup(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena__alloc(arena, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

/* Copies exactly `length` bytes and terminates them. */
char *arena__strndup(struct arena *arena, const char *text, size_t length);
char *arena__strdup(struct arena *arena, const char *text);
