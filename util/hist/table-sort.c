/*
 * Orders rows by one stable radix sort for each key, last key first. Strings are ranked once beforehand, so
 * a hundred thousand rows that tie on overhead cost no string comparisons.
 */
#include "util/base/sort.h"
#include "util/hist/table.h"

static int compare_strings(const void *a, const void *b)
{
	return strcmp((const char *)(uintptr_t)((const struct keyed *)a)->key,
	              (const char *)(uintptr_t)((const struct keyed *)b)->key);
}

/* Replaces each key, an interned string, with its rank. */
static void rank_strings(struct keyed *items, size_t count)
{
	struct hashmap ranks = { 0 };
	keyed_vec distinct = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (i && items[i].key == items[i - 1].key)
			continue;

		union hashmap_value *rank = hashmap__slot(&ranks, items[i].key, 0);

		if (!rank->number)
			vec_push(&distinct, items[i]);
		rank->number = 1;
	}
	vec_sort(&distinct, compare_strings);
	for (size_t i = 0; i < distinct.count; i++)
		hashmap__slot(&ranks, distinct.items[i].key, 0)->number = i + 1;
	for (u64 i = 0, text = 0, rank = 0; i < count; i++) {
		if (!i || items[i].key != text)
			rank = hashmap__get(&ranks, text = items[i].key, 0).number;
		items[i].key = rank;
	}
	hashmap__free(&ranks);
	vec_free(&distinct);
}

typedef u64 row_value_fn(const struct table *table, u32 row, enum key_id key, u32 column);

/* Sorted rows lie all over memory. When most are wanted, it is cheaper to visit all in their stored order first. */
static void set_keys(const struct table *table, row_value_fn *value, enum key_id key, u32 column, struct keyed *items,
                     size_t count)
{
	auto_free u64 *values =
		count > table->rows.count / 2 ? xreallocarray(NULL, table->rows.count, sizeof(u64)) : NULL;

	for (u32 row = 0; values && row < table->rows.count; row++)
		values[row] = value(table, row, key, column);
	for (size_t i = 0; i < count; i++)
		items[i].key = values ? values[items[i].value] : value(table, (u32)items[i].value, key, column);
}

static u64 key_value(const struct table *table, u32 row, enum key_id key, UNUSED u32 column)
{
	return table__value(table, row, key);
}

static u64 falling_sum(const struct table *table, u32 row, enum key_id key, u32 column)
{
	return ~row_sums__value(table__sums(table, row, column), key);
}

static u64 offset_of(const struct table *table, u32 row, UNUSED enum key_id key, UNUSED u32 column)
{
	return table__location(table, row)->offset;
}

static u64 depth_of(const struct table *table, u32 row, UNUSED enum key_id key, UNUSED u32 column)
{
	return table->rows.items[row].depth;
}

static const struct location *location_in(const struct keyed *item)
{
	return (const struct location *)(uintptr_t)item->key;
}

static int compare_locations(const void *a, const void *b)
{
	return location__compare(location_in(a), location_in(b));
}

static void sort_by_dso(const struct table *table, struct keyed *items, size_t count)
{
	set_keys(table, key_value, KEY_DSO, 0, items, count);
	rank_strings(items, count);
	sort_keyed(items, count);
}

/* Functions by name, then bare addresses by binary and offset. */
static void sort_by_symbol(const struct table *table, bool dso_follows, struct keyed *items, size_t count)
{
	keyed_vec named = { 0 };
	symbol_list symbols = { 0 };
	size_t unnamed = 0;

	for (size_t i = 0; i < count; i++) {
		const struct location *location = table__location(table, (u32)items[i].value);

		if (location->symbol)
			vec_push(&named, (struct keyed){ (uintptr_t)location, items[i].value });
		else
			items[unnamed++] =
				(struct keyed){ location->dso ? (u64)location->dso->index << 8 | location->cpumode
				                              : location->cpumode,
				                items[i].value };
	}
	sort_keyed(items, unnamed);
	set_keys(table, offset_of, KEY_SYMBOL, 0, items, unnamed);
	sort_keyed(items, unnamed);
	if (!dso_follows)
		sort_by_dso(table, items, unnamed);
	if (!named.count)
		return;
	memmove(items + named.count, items, unnamed * sizeof(*items));

	/* qsort() is not stable, so it only ranks the locations. */
	memcpy(items, named.items, named.count * sizeof(*items));
	for (size_t i = 0; i < named.count; i++) {
		named.items[i].value = i;
		vec_push(&symbols, location_in(&named.items[i])->symbol);
	}
	symbols__demangle(&symbols, table->profile->threads);
	vec_free(&symbols);
	vec_sort(&named, compare_locations);
	for (size_t i = 0, rank = 0; i < named.count; i++) {
		rank += i && !table__same_value(table, (u32)items[named.items[i].value].value,
		                                (u32)items[named.items[i - 1].value].value, KEY_SYMBOL);
		items[named.items[i].value].key = rank;
	}
	sort_keyed(items, named.count);
	vec_free(&named);
}

static void sort_by_key(const struct table *table, enum key_id key, struct keyed *items, size_t count)
{
	if (key_is_sum(key)) {
		for (u32 column = table->options.series_count; column--;) {
			set_keys(table, falling_sum, key, column, items, count);
			sort_keyed(items, count);
		}
	} else {
		set_keys(table, key_value, key, 0, items, count);
		if (keys[key].is_text)
			rank_strings(items, count);
		sort_keyed(items, count);
	}
}

void table__sort(const struct table *table, const struct key_list *order, u32 *rows, size_t count)
{
	auto_free struct keyed *items = xreallocarray(NULL, count, sizeof(*items));
	struct key_list all = *order;

	for (int i = 0; i < table->options.keys.count; i++)
		key_list__add(&all, table->options.keys.ids[i]);
	for (size_t i = 0; i < count; i++)
		items[i].value = rows[i];
	for (int at = all.count; at--;) {
		/* Where a caller has all of its callee's samples, the caller comes first. */
		if (all.ids[at] == KEY_CHILDREN) {
			set_keys(table, depth_of, KEY_CHILDREN, 0, items, count);
			sort_keyed(items, count);
		}
		if (all.ids[at] == KEY_SYMBOL)
			sort_by_symbol(table, at && all.ids[at - 1] == KEY_DSO, items, count);
		else
			sort_by_key(table, all.ids[at], items, count);
	}
	for (size_t i = 0; i < count; i++)
		rows[i] = (u32)items[i].value;
}
