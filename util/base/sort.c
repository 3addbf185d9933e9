#include "util/base/sort.h"

#define DIGIT_BITS 11
#define DIGIT_VALUES (1U << DIGIT_BITS)
#define FEW_ITEMS 96
#define ITEMS_PER_PART 6144
#define FEWEST_PARTS 16
#define MOST_PARTS 256
#define PROBES_PER_PART 4
#define BLOCKS 16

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

/* Both arrays are overwritten. Returns the one that has the result. */
static struct keyed *radix_sort(struct keyed *from, struct keyed *to, size_t count)
{
	u64 varying = 0;

	if (count <= FEW_ITEMS) {
		insertion_sort(from, count);
		return from;
	}
	for (size_t i = 1; i < count; i++)
		varying |= from[i].key ^ from[0].key;

	/* Bits that are equal in every key need no pass. */
	while (varying) {
		const int shift = __builtin_ctzll(varying);
		struct keyed *filled = to;

		sort_by_digit(from, to, count, shift);
		to = from;
		from = filled;
		varying &= ~((u64)(DIGIT_VALUES - 1) << shift);
	}
	return from;
}

/* Sets the least key of each of `parts` ranges that have about as many items. */
static void choose_bounds(const struct keyed *items, size_t count, size_t parts, u64 *bounds)
{
	struct keyed probes[MOST_PARTS * PROBES_PER_PART] = { 0 };

	for (size_t i = 0; i < parts * PROBES_PER_PART; i++)
		probes[i] = items[i * (count / (parts * PROBES_PER_PART))];
	sort_keyed(probes, parts * PROBES_PER_PART);
	for (size_t i = 0; i < parts; i++)
		bounds[i] = probes[i * PROBES_PER_PART].key;
}

/* Items are dealt into parts a block at a time. */
struct partition {
	struct keyed *items, *spare;
	size_t parts, block_size;
	u64 bounds[MOST_PARTS];
	u8 *part_of;
	size_t starts[MOST_PARTS + 1];
	size_t next[BLOCKS][MOST_PARTS]; /* at first, how many a block has for a part */
};

static void choose_parts(void *context, size_t first, size_t end)
{
	struct partition *partition = context;
	const struct keyed *const items = partition->items;
	size_t *const counts = partition->next[first / partition->block_size], parts = partition->parts;
	u8 *const part_of = partition->part_of;

	for (size_t i = first; i < end; i++) {
		size_t part = 0;

		for (size_t step = parts / 2; step; step /= 2)
			part += step & -(size_t)(partition->bounds[part + step] <= items[i].key);
		part_of[i] = (u8)part;
		counts[part]++;
	}
}

static void deal_items(void *context, size_t first, size_t end)
{
	struct partition *partition = context;
	size_t *const next = partition->next[first / partition->block_size];

	for (size_t i = first; i < end; i++)
		partition->spare[next[partition->part_of[i]]++] = partition->items[i];
}

static void sort_part(void *context, size_t part, UNUSED size_t end)
{
	const struct partition *partition = context;
	const size_t start = partition->starts[part], count = partition->starts[part + 1] - start;
	struct keyed *const to = partition->items + start;

	if (radix_sort(partition->spare + start, to, count) != to)
		memcpy(to, partition->spare + start, count * sizeof(*to));
}

/* A narrow range of keys needs fewer passes, and its items stay in the cache. */
static void sort_in_parts(struct loop_pool *pool, struct keyed *items, struct keyed *spare, size_t count)
{
	auto_free struct partition *partition = xcalloc(1, sizeof(*partition));
	auto_free u8 *part_of = xmalloc(count);

	partition->part_of = part_of;
	partition->items = items;
	partition->spare = spare;
	partition->parts = MIN(BIT(63 - __builtin_clzll(count / ITEMS_PER_PART)), (u64)MOST_PARTS);
	partition->block_size = count / BLOCKS + 1;
	choose_bounds(items, count, partition->parts, partition->bounds);
	parallel_for(pool, count, partition->block_size, choose_parts, partition);
	for (size_t part = 0, start = 0; part < partition->parts; partition->starts[++part] = start) {
		for (size_t block = 0; block < BLOCKS; block++) {
			start += partition->next[block][part];
			partition->next[block][part] = start - partition->next[block][part];
		}
	}
	parallel_for(pool, count, partition->block_size, deal_items, partition);
	parallel_for(pool, partition->parts, 1, sort_part, partition);
}

void sort_keyed_in_parallel(struct loop_pool *pool, struct keyed *items, size_t count)
{
	size_t sorted = 1;

	if (count <= FEW_ITEMS) {
		insertion_sort(items, count);
		return;
	}
	while (sorted < count && items[sorted - 1].key <= items[sorted].key)
		sorted++;
	if (sorted == count)
		return;

	auto_free struct keyed *spare = xreallocarray(NULL, count, sizeof(*items));

	if (count >= FEWEST_PARTS * ITEMS_PER_PART)
		sort_in_parts(pool, items, spare, count);
	else if (radix_sort(items, spare, count) != items)
		memcpy(items, spare, count * sizeof(*items));
}
