/* Each thread sorts a piece, and then the pieces are merged in pairs. */
#include "util/base/sort.h"

#define SHORTEST_PIECE 1024

struct merge_sort {
	u8 *from, *to;
	size_t size, piece;
	int (*compare)(const void *a, const void *b, void *context);
	void *context;
};

static void sort_piece(void *context, size_t first, size_t end)
{
	const struct merge_sort *sort = context;

	qsort_r(sort->from + first * sort->size, end - first, sort->size, sort->compare, sort->context);
}

static void merge_pair(void *context, size_t first, size_t end)
{
	const struct merge_sort *sort = context;
	const size_t size = sort->size;
	const u8 *const middle = sort->from + MIN(first + sort->piece, end) * size;
	const u8 *const stop = sort->from + end * size;
	const u8 *left = sort->from + first * size, *right = middle;

	for (u8 *to = sort->to + first * size; left < middle || right < stop; to += size) {
		const bool is_left = right == stop || (left < middle && sort->compare(left, right, sort->context) <= 0);

		memcpy(to, is_left ? left : right, size);
		*(is_left ? &left : &right) += size;
	}
}

void qsort_in_parallel(struct loop_pool *pool, void *items, size_t count, size_t size,
                       int (*compare)(const void *a, const void *b, void *context), void *context)
{
	const size_t piece = MAX(count / (size_t)loop_pool__threads(pool) + 1, (size_t)SHORTEST_PIECE);
	auto_free u8 *spare = count > piece ? xreallocarray(NULL, count, size) : NULL;
	struct merge_sort sort = { items, spare, size, piece, compare, context };

	parallel_for(pool, count, piece, sort_piece, &sort);
	for (; sort.piece < count; sort.piece *= 2) {
		u8 *const merged = sort.to;

		parallel_for(pool, count, 2 * sort.piece, merge_pair, &sort);
		sort.to = sort.from;
		sort.from = merged;
	}
	if (sort.from != items)
		memcpy(items, sort.from, count * size);
}
