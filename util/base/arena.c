#include "util/base/arena.h"

#define FIRST_BLOCK_SIZE (4 * KIB)
#define LARGEST_BLOCK_SIZE (2 * MIB)

struct arena_block {
	struct arena_block *older;
	size_t size; /* with this header */
	u8 bytes[];
};

void arena__add_block(struct arena *arena, size_t needed)
{
	const size_t usual = arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
	const size_t size = MAX(needed + sizeof(struct arena_block), usual);
	struct arena_block *block = xmalloc(size);

	block->older = arena->blocks;
	block->size = size;
	*arena = (struct arena){ .blocks = block, .next = block->bytes, .left = size - sizeof(*block) };
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void arena__free(struct arena *arena)
{
	free_blocks(arena->blocks);
	*arena = (struct arena){ 0 };
}

void arena__reset(struct arena *arena)
{
	struct arena_block *newest = arena->blocks;

	if (!newest)
		return;
	free_blocks(newest->older);
	newest->older = NULL;
	arena->next = newest->bytes;
	arena->left = newest->size - sizeof(*newest);
}

char *arena__strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena__alloc(arena, length + 1);

	if (length)
		memcpy(copy, text, length);
	copy[length] = '\0';
	return copy;
}

char *arena__strdup(struct arena *arena, const char *text)
{
	return arena__strndup(arena, text, strlen(text));
}
