#include "util/base/sort-text.h"

#include <endian.h>

#include "util/base/sort.h"

/* Fewer items, and texts that agree for longer, are left to comparisons. */
#define FEWEST_ITEMS 32
#define LONGEST_PREFIX 256

#define ITEMS_PER_JOB 4096
#define PREFETCH_DISTANCE 16

struct text_sorter {
	struct loop_pool *pool;
	const u8 *items;
	u8 *sorted;
	size_t size;
	const char **texts;
	struct keyed *order;
	const char *(*text_of)(const void *item);
	int (*compare)(const void *a, const void *b);
};

static int compare_numbered(const void *left, const void *right, void *context)
{
	const struct text_sorter *sorter = context;
	const u64 a = ((const struct keyed *)left)->value, b = ((const struct keyed *)right)->value;

	return sorter->compare(sorter->items + a * sorter->size, sorter->items + b * sorter->size) ?: COMPARE(a, b);
}

static u64 first_bytes(const char *text)
{
	u64 bytes = 0;

	memcpy(&bytes, text, strnlen(text, sizeof(bytes)));
	return be64toh(bytes);
}

/* Items whose texts agree up to `depth`. */
struct text_range {
	const struct text_sorter *sorter;
	struct keyed *order;
	size_t depth;
	keyed_vec ties; /* the first and the end of those that agree for a word more */
};

static void read_words(void *context, size_t first, size_t end)
{
	const struct text_range *range = context;
	const char **texts = range->sorter->texts;
	struct keyed *order = range->order;

	for (size_t i = first; i < end; i++) {
		prefetch_text(texts[order[MIN(i + PREFETCH_DISTANCE, end - 1)].value] + range->depth);
		order[i].key = first_bytes(texts[order[i].value] + range->depth);
	}
}

static void sort_from(const struct text_sorter *sorter, struct keyed *order, size_t count, size_t depth);

static void sort_ties(void *context, size_t first, size_t end)
{
	const struct text_range *range = context;

	for (const struct keyed *tie = &range->ties.items[first]; tie < &range->ties.items[end]; tie++) {
		struct keyed *order = range->order + tie->key;

		sort_from(range->sorter, order, tie->value - tie->key,
		          (u8)order->key ? range->depth + sizeof(order->key) : LONGEST_PREFIX);
	}
}

static void sort_from(const struct text_sorter *sorter, struct keyed *order, size_t count, size_t depth)
{
	if (count < FEWEST_ITEMS || depth >= LONGEST_PREFIX) {
		qsort_r(order, count, sizeof(*order), compare_numbered, (void *)sorter);
		return;
	}

	struct loop_pool *pool = count > ITEMS_PER_JOB ? sorter->pool : NULL;
	struct text_range range = { sorter, order, .depth = depth };

	parallel_for(pool, count, ITEMS_PER_JOB, read_words, &range);
	sort_keyed_in_parallel(pool, order, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && order[end].key == order[first].key)
			end++;
		if (end - first > 1)
			vec_push(&range.ties, (struct keyed){ first, end });
	}
	parallel_for(pool, range.ties.count, range.ties.count * ITEMS_PER_JOB / count + 1, sort_ties, &range);
	vec_free(&range.ties);
}

static void find_texts(void *context, size_t first, size_t end)
{
	const struct text_sorter *sorter = context;

	for (size_t i = first; i < end; i++) {
		sorter->texts[i] = sorter->text_of(sorter->items + i * sorter->size);
		sorter->order[i].value = i;
	}
}

static void move_items(void *context, size_t first, size_t end)
{
	const struct text_sorter *sorter = context;
	const size_t size = sorter->size;

	for (size_t i = first; i < end; i++) {
		prefetch(sorter->items + sorter->order[MIN(i + PREFETCH_DISTANCE, end - 1)].value * size);
		memcpy(sorter->sorted + i * size, sorter->items + sorter->order[i].value * size, size);
	}
}

void sort_by_text(struct loop_pool *pool, void *items, size_t count, size_t size,
                  const char *(*text_of)(const void *item), int (*compare)(const void *a, const void *b))
{
	if (count < 2)
		return;

	auto_free u8 *unsorted = xmemdup(items, count * size);
	auto_free const char **texts = xreallocarray(NULL, count, sizeof(*texts));
	auto_free struct keyed *order = xreallocarray(NULL, count, sizeof(*order));
	struct text_sorter sorter = { pool, unsorted, items, size, texts, order, text_of, compare };

	parallel_for(pool, count, ITEMS_PER_JOB, find_texts, &sorter);
	sort_from(&sorter, order, count, 0);
	parallel_for(pool, count, ITEMS_PER_JOB, move_items, &sorter);
}
