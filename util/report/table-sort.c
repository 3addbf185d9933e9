/*
 * Orders rows without comparing them. Each criterion turns its values into dense ranks, side by side with the others.
 * The ranks are short, so a few words hold them all, and radix sorts of those give the order.
 */
#include <math.h>

#include "util/base/sort-text.h"
#include "util/base/sort.h"
#include "util/report/table.h"

#define FEWEST_ROWS_FOR_THREADS 2048
#define ROWS_PER_JOB 8192

/* Beyond this many distinct values, sorting them all is faster than looking each up. */
#define MOST_HASHED_VALUES 4096

struct criterion;
typedef u64 row_value_fn(const struct table *table, u32 row, const struct criterion *criterion);

enum value_kind {
	VALUE_NUMBER,
	VALUE_TEXT,     /* interned; zero comes first */
	VALUE_NUMERAL,  /* a text that mostly holds a number */
	VALUE_FUNCTION, /* a location with a symbol; zero comes last */
};

struct criterion {
	row_value_fn *value;
	enum value_kind kind;
	enum key_id key;
	u32 column;

	u32 *ranks; /* for each place in the sorter's rows */
	int bits;   /* of the largest rank */
};

struct sorter {
	const struct table *table;
	struct loop_pool *pool;
	const u32 *rows;
	size_t count;
	VEC(struct criterion) criteria;
};

static u64 key_value(const struct table *table, u32 row, const struct criterion *criterion)
{
	return table__value(table, row, criterion->key);
}

static u64 falling_sum(const struct table *table, u32 row, const struct criterion *criterion)
{
	return ~keys[criterion->key].sum(table__sums(table, row, criterion->column));
}

static u64 depth_of(const struct table *table, u32 row, UNUSED const struct criterion *criterion)
{
	return table->rows.items[row].depth;
}

static u64 function_of(const struct table *table, u32 row, UNUSED const struct criterion *criterion)
{
	return table->rows.items[row].is_named ? (uintptr_t)table__location(table, row) : 0;
}

static u64 bare_dso_name(const struct table *table, u32 row, UNUSED const struct criterion *criterion)
{
	return table->rows.items[row].is_named ? 0 : table__value(table, row, KEY_DSO);
}

static u64 bare_offset(const struct table *table, u32 row, UNUSED const struct criterion *criterion)
{
	return table->rows.items[row].is_named ? 0 : table->rows.items[row].offset;
}

/* What is left to tell apart two functions of one name, or two equal addresses. */
static u64 form_of(const struct table *table, u32 row, UNUSED const struct criterion *criterion)
{
	const struct row *own = &table->rows.items[row];
	const u64 form = own->is_named ? table__location(table, row)->symbol->flags & SYMBOL_INLINED
	                               : table->place_names.items[own->names].dso_index;

	return form << 8 | own->cpumode;
}

static int compare_texts(const void *left, const void *right)
{
	const char *a = (const char *)(uintptr_t)((const struct keyed *)left)->key;
	const char *b = (const char *)(uintptr_t)((const struct keyed *)right)->key;

	return a && b ? strcmp(a, b) : COMPARE(!!a, !!b);
}

static int compare_numerals(const void *left, const void *right)
{
	const char *a = (const char *)(uintptr_t)((const struct keyed *)left)->key;
	const char *b = (const char *)(uintptr_t)((const struct keyed *)right)->key;
	char *a_end, *b_end;
	const long double x = strtold(a, &a_end), y = strtold(b, &b_end);
	const bool a_is_number = !*a_end && isfinite(x), b_is_number = !*b_end && isfinite(y);

	return COMPARE(b_is_number, a_is_number) ?: (a_is_number ? COMPARE(x, y) : 0) ?: strcmp(a, b);
}

static const struct location *location_in(const struct keyed *item)
{
	return (const struct location *)(uintptr_t)item->key;
}

static int compare_functions(const void *left, const void *right)
{
	return location__compare(location_in(left), location_in(right));
}

static const char *text_in(const void *item)
{
	return (const char *)(uintptr_t)((const struct keyed *)item)->key ?: "";
}

static const char *function_name_in(const void *item)
{
	return symbol__name(location_in(item)->symbol);
}

static void sort_functions(const struct sorter *sorter, keyed_vec *values)
{
	auto_vec symbol_list symbols = { 0 };
	size_t named = values->count;

	/* The values are distinct, so one at most stands for the bare addresses. */
	for (size_t i = 0; i < named; i++) {
		const struct keyed value = values->items[i];

		if (!value.key) {
			memmove(&values->items[i], &values->items[i + 1], (--named - i) * sizeof(value));
			values->items[named] = value;
		}
	}
	for (size_t i = 0; i < named; i++)
		vec_push(&symbols, location_in(&values->items[i])->symbol);

	/* That is worth threads even for a short table. */
	symbols__demangle(&symbols, sorter->table->profile->pool);
	sort_by_text(sorter->pool, values->items, named, sizeof(*values->items), function_name_in, compare_functions);
}

static void sort_values(const struct sorter *sorter, const struct criterion *criterion, keyed_vec *values)
{
	if (criterion->kind == VALUE_NUMBER)
		sort_keyed_in_parallel(sorter->pool, values->items, values->count);
	else if (criterion->kind == VALUE_NUMERAL)
		vec_sort(values, compare_numerals);
	else if (criterion->kind == VALUE_TEXT)
		sort_by_text(sorter->pool, values->items, values->count, sizeof(*values->items), text_in,
		             compare_texts);
	else
		sort_functions(sorter, values);
}

struct tie_search {
	const struct profile *profile;
	const keyed_vec *values;
	bool *is_tied; /* with the one before */
};

static void find_tied_functions(void *context, size_t first, size_t end)
{
	const struct tie_search *search = context;
	const struct keyed *values = search->values->items;

	for (size_t i = MAX(first, (size_t)1); i < end; i++) {
		const struct location *soon = location_in(&values[MIN(i + 16, end - 1)]);
		const struct location *sooner = location_in(&values[MIN(i + 8, end - 1)]);

		prefetch((const void *)(uintptr_t)(values[MIN(i + 24, end - 1)].key +
		                                   offsetof(struct location, symbol)));
		if (soon && sooner && search->profile->options.by_name)
			symbols__prefetch(soon->symbol, sooner->symbol);
		search->is_tied[i] =
			values[i].key &&
			profile__same_function(search->profile, location_in(&values[i - 1]), location_in(&values[i]));
	}
}

/* Sorts the distinct `values`, and gives each its rank, at the place in `ranks` that it names. */
static void rank_values(const struct sorter *sorter, struct criterion *criterion, keyed_vec *values, u32 *ranks)
{
	auto_free bool *is_tied = xcalloc(values->count, sizeof(bool));
	u32 rank = 0;

	sort_values(sorter, criterion, values);
	if (criterion->kind == VALUE_FUNCTION)
		parallel_for(sorter->pool, values->count, ROWS_PER_JOB, find_tied_functions,
		             &(struct tie_search){ sorter->table->profile, values, is_tied });
	for (size_t i = 0; i < values->count; i++) {
		rank += i && !is_tied[i];
		ranks[values->items[i].value] = rank;
	}
	criterion->bits = rank ? 32 - __builtin_clz(rank) : 0;
}

/* These two list the distinct values, and leave each row's place in that list as its rank. */
static bool list_few_values(const struct sorter *sorter, struct criterion *criterion, keyed_vec *distinct)
{
	auto_hashmap struct hashmap places = { 0 };

	for (u64 i = 0, last = 0, place = 0; i < sorter->count && distinct->count <= MOST_HASHED_VALUES; i++) {
		const u64 value = criterion->value(sorter->table, sorter->rows[i], criterion);

		if (!i || value != last) {
			union hashmap_value *known = hashmap__slot(&places, last = value, 0);

			if (!known->number) {
				vec_push(distinct, (struct keyed){ value, distinct->count });
				known->number = distinct->count;
			}
			place = known->number - 1;
		}
		criterion->ranks[i] = (u32)place;
	}
	return distinct->count <= MOST_HASHED_VALUES;
}

static void list_many_values(const struct sorter *sorter, struct criterion *criterion, keyed_vec *distinct)
{
	struct keyed *values = vec_reserve(distinct, sorter->count);
	size_t count = 0;

	for (size_t i = 0; i < sorter->count; i++)
		values[i] = (struct keyed){ criterion->value(sorter->table, sorter->rows[i], criterion), i };
	sort_keyed_in_parallel(sorter->pool, values, sorter->count);
	for (size_t i = 0; i < sorter->count; i++) {
		const struct keyed own = values[i];

		count += !count || own.key != values[count - 1].key;
		values[count - 1] = (struct keyed){ own.key, count - 1 };
		criterion->ranks[own.value] = (u32)count - 1;
	}
	distinct->count = count;
}

static void rank_rows(void *context, size_t index, UNUSED size_t end)
{
	const struct sorter *sorter = context;
	struct criterion *criterion = &sorter->criteria.items[sorter->criteria.count - 1 - index];
	auto_vec keyed_vec values = { 0 };

	criterion->ranks = xreallocarray(NULL, sorter->count, sizeof(u32));
	if (!list_few_values(sorter, criterion, &values))
		list_many_values(sorter, criterion, &values);

	auto_free u32 *ranks = xreallocarray(NULL, values.count, sizeof(u32));

	rank_values(sorter, criterion, &values, ranks);
	for (size_t i = 0; i < sorter->count; i++)
		criterion->ranks[i] = ranks[criterion->ranks[i]];
}

static void add_criterion(struct sorter *sorter, row_value_fn *value, enum value_kind kind, enum key_id key, u32 column)
{
	vec_push(&sorter->criteria, (struct criterion){ .value = value, .kind = kind, .key = key, .column = column });
}

/* Functions by name, then bare addresses by binary and offset. */
static void add_symbol_criteria(struct sorter *sorter, bool after_dso)
{
	size_t named = 0;

	while (named < sorter->count && sorter->table->rows.items[sorter->rows[named]].is_named)
		named++;
	add_criterion(sorter, function_of, VALUE_FUNCTION, KEY_SYMBOL, 0);
	if (named == sorter->count)
		return;
	if (!after_dso)
		add_criterion(sorter, bare_dso_name, VALUE_TEXT, KEY_SYMBOL, 0);
	add_criterion(sorter, bare_offset, VALUE_NUMBER, KEY_SYMBOL, 0);
}

static void add_criteria(struct sorter *sorter, const struct key_list *order)
{
	for (int at = 0; at < order->count; at++) {
		const enum key_id key = order->ids[at];

		if (key_is_sum(key) && sorter->table->options.leading_column)
			add_criterion(sorter, falling_sum, VALUE_NUMBER, key, sorter->table->options.leading_column);
		for (u32 column = 0; key_is_sum(key) && column < sorter->table->options.series_count; column++)
			add_criterion(sorter, falling_sum, VALUE_NUMBER, key, column);

		/* Where a caller has all of its callee's samples, the caller comes first. */
		if (key == KEY_CHILDREN)
			add_criterion(sorter, depth_of, VALUE_NUMBER, key, 0);
		else if (key == KEY_SYMBOL)
			add_symbol_criteria(sorter, at && order->ids[at - 1] == KEY_DSO);
		else if (!key_is_sum(key))
			add_criterion(sorter, key_value,
			              keys[key].format        ? VALUE_NUMBER
			              : keys[key].has_numbers ? VALUE_NUMERAL
			                                      : VALUE_TEXT,
			              key, 0);
	}
}

/* Each item's value is a place in the sorter's rows. Its key gets the ranks of some criteria. */
struct packing {
	struct keyed *items;
	const struct criterion *first, *end;
};

static void pack_ranks(void *context, size_t first, size_t end)
{
	const struct packing *packing = context;
	struct keyed *const items = packing->items;

	for (size_t i = first; i < end; i++)
		items[i].key = 0;
	for (const struct criterion *each = packing->first; each < packing->end; each++) {
		const struct criterion criterion = *each;

		for (size_t i = first; criterion.bits && i < end; i++)
			items[i].key = items[i].key << criterion.bits | criterion.ranks[items[i].value];
	}
}

/* Sorts by as many criteria as fit in a key, and then those that are still tied by the next ones. */
static void sort_by_ranks(const struct sorter *sorter, struct keyed *items, size_t count, const struct criterion *first)
{
	const struct criterion *const last = vec_last(&sorter->criteria);
	struct packing packing = { items, first, first };

	for (int bits = 0; packing.end <= last && bits + packing.end->bits <= 64; packing.end++)
		bits += packing.end->bits;
	parallel_for(sorter->pool, count, ROWS_PER_JOB, pack_ranks, &packing);
	sort_keyed_in_parallel(sorter->pool, items, count);
	for (size_t start = 0, end = 0; packing.end <= last && start < count; start = end) {
		while (end < count && items[end].key == items[start].key)
			end++;
		if (end - start > 1)
			sort_by_ranks(sorter, items + start, end - start, packing.end);
	}
}

void table__sort(const struct table *table, const struct key_list *order, u32 *rows, size_t count)
{
	if (count < 2)
		return;

	auto_free u32 *unsorted = xmemdup(rows, count * sizeof(*rows));
	struct sorter sorter = { .table = table,
		                 .pool = count < FEWEST_ROWS_FOR_THREADS ? NULL : table->profile->pool,
		                 .rows = unsorted,
		                 .count = count };
	struct key_list all = *order;

	for (int i = 0; i < table->options.keys.count; i++)
		key_list__add(&all, table->options.keys.ids[i]);
	add_criteria(&sorter, &all);
	if (key_list__has(&all, KEY_SYMBOL))
		add_criterion(&sorter, form_of, VALUE_NUMBER, KEY_SYMBOL, 0);
	parallel_for(sorter.pool, sorter.criteria.count, 1, rank_rows, &sorter);

	auto_free struct keyed *items = xreallocarray(NULL, count, sizeof(*items));

	for (size_t i = 0; i < count; i++)
		items[i].value = i;
	if (sorter.criteria.count)
		sort_by_ranks(&sorter, items, count, sorter.criteria.items);
	for (size_t i = 0; i < count; i++)
		rows[i] = unsorted[items[i].value];
	vec_for_each(criterion, &sorter.criteria)
		free(criterion->ranks);
	vec_free(&sorter.criteria);
}
