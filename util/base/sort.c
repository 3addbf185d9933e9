#include "util/base/sort.h"

#define DIGIT_BITS 11
#define DIGIT_VALUES (1U << DIGIT_BITS)
#define FEW_ITEMS 96

static void insertion_sort(struct keyed *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct keyed item = items[i];
		size_t at = i;

		for (; at && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, int shift)
{
	size_t next[DIGIT_VALUES] = { 0 }, start = 0;

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift) % DIGIT_VALUES]++;
	for (size_t digit = 0; digit < DIGIT_VALUES; digit++) {
		const size_t size = next[digit];

		next[digit] = start;
		start += size;
	}
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void sort_keyed(struct keyed *items, size_t count)
{
	if (count <= FEW_ITEMS) {
		insertion_sort(items, count);
		return;
	}

	u64 varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying |= items[i].key ^ items[0].key;
		sorted &= items[i - 1].key <= items[i].key;
	}
	if (sorted)
		return;

	struct keyed *spare = table_alloc(count * sizeof(*items)), *from = items, *to = spare;

	/* Bits that are equal in every key need no pass. */
	while (varying) {
		const int shift = __builtin_ctzll(varying);
		struct keyed *filled = to;

		sort_by_digit(from, to, count, shift);
		to = from;
		from = filled;
		varying &= ~((u64)(DIGIT_VALUES - 1) << shift);
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	table_free(spare, count * sizeof(*items));
}
