#include "util/base/sort-text.h"

#include <endian.h>

#include "util/base/sort.h"

/* Fewer items, and texts that agree for longer, are left to comparisons. */
#define FEWEST_ITEMS 32
#define LONGEST_PREFIX 256

#define PREFETCH_DISTANCE 8

struct text_sorter {
	const u8 *items;
	size_t size;
	const char **texts;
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

/* The texts of these items agree up to `depth`. */
static void sort_from(struct text_sorter *sorter, struct keyed *order, size_t count, size_t depth)
{
	if (count < FEWEST_ITEMS || depth >= LONGEST_PREFIX) {
		qsort_r(order, count, sizeof(*order), compare_numbered, sorter);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		prefetch(sorter->texts[order[MIN(i + PREFETCH_DISTANCE, count - 1)].value] + depth);
		order[i].key = first_bytes(sorter->texts[order[i].value] + depth);
	}
	sort_keyed(order, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		const u64 key = order[first].key;

		while (end < count && order[end].key == key)
			end++;
		if (end - first > 1)
			sort_from(sorter, order + first, end - first, (u8)key ? depth + sizeof(key) : LONGEST_PREFIX);
	}
}

void sort_by_text(void *items, size_t count, size_t size, const char *(*text_of)(const void *item),
                  int (*compare)(const void *a, const void *b))
{
	if (count < 2)
		return;

	auto_free u8 *unsorted = xmemdup(items, count * size);
	auto_free const char **texts = xreallocarray(NULL, count, sizeof(*texts));
	auto_free struct keyed *order = xreallocarray(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		texts[i] = text_of(unsorted + i * size);
		order[i].value = i;
	}
	sort_from(&(struct text_sorter){ unsorted, size, texts, compare }, order, count, 0);
	for (size_t i = 0; i < count; i++)
		memcpy((u8 *)items + i * size, unsorted + order[i].value * size, size);
}
