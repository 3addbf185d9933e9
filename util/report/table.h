/* The rows of a report: a profile grouped by sort keys, with a column of sums for each of some series. */
#pragma once

#include "util/profile/profile.h"

/* The part of a finished profile that is looked at. A zeroed one is all of it. */
struct zoom {
	const char *dso; /* a short name */
	bool no_kernel, no_user;
	enum key_id task_key; /* a context key, or zero */
	u64 task;             /* its value */
};

static inline bool zoom__wants_context(const struct zoom *zoom, const struct profile *profile, u32 context)
{
	return !zoom->task_key || profile__context_value(profile, context, zoom->task_key) == zoom->task;
}

static inline bool zoom__wants_place(const struct zoom *zoom, const struct location *location)
{
	return !(cpumode_is_kernel(location->cpumode) ? zoom->no_kernel : zoom->no_user) &&
	       (!zoom->dso || !strcmp(zoom->dso, location__dso_name(location)));
}

struct table_options {
	struct key_list keys;  /* rows are told apart by those that are not sums */
	struct key_list order; /* sums descend, and other keys ascend */
	const u32 *series;     /* the first one has the call graphs */
	u32 series_count;
	u32 leading_column;   /* the one that orders the rows before the others do */
	bool children;        /* a sample also counts for the callers on its stack */
	double percent_limit; /* rows below it in every series are left out */
	u64 least_samples;    /* and so are those with fewer of their own */
	bool relative;        /* percentages are of the samples that passed the filters, not of all */

	struct zoom zoom;

	/* Optional: maps the interned name of a binary to the interned name that it is to be grouped under. */
	const struct hashmap *dso_aliases;
};

struct row {
	u32 context, location; /* any one of those in the row; they agree on the table's keys */
	u32 depth;             /* the least at which it is on a stack, not counting [cut stack] */
	u32 names;             /* in table->place_names */

	/* Of its location, which is large and lies elsewhere. Most rows of a long table need no more of it. */
	u8 cpumode;
	bool is_named;
	u64 offset;
};

/* The values of the place keys, interned. */
struct place_names {
	const char *dso;
	u32 dso_index;  /* orders binaries of one name */
	u32 first_text; /* in table->place_texts */
};

struct table {
	struct profile *profile;
	struct table_options options;
	VEC(struct row) rows;      /* their order varies with the threads, so nothing shown may depend on it */
	VEC(struct row_sums) sums; /* series_count for each row */
	struct weight *totals;     /* for each series: what percentages are of */
	u32_vec shown;             /* the rows to show, in order */
	u32 *nodes;                /* of the stack tree in the first series: row by row, and rising in each */
	u32 *node_starts;          /* for each row, and one more */
	VEC(struct place_names) place_names;
	struct key_list place_keys; /* those with a function for places */
	u64_vec place_texts;        /* one for each of these keys */
};

void table__build(struct table *table, struct profile *profile, const struct table_options *options);
void table__free(struct table *table);

static inline const struct row_sums *table__sums(const struct table *table, u32 row, u32 column)
{
	return &table->sums.items[(size_t)row * table->options.series_count + column];
}

/* A row's nodes lie all over the tree, so this asks for them ahead. */
static inline u32 table__node(const struct table *table, u32 place, u32 end)
{
	const struct tree_node *ahead = &table->profile->tree.nodes[table->nodes[MIN(place + 24, end - 1)]];

	prefetch(ahead);
	prefetch(&ahead[1].before);
	return table->nodes[place];
}

#define table_for_each_node(node, table, row)                                                                          \
	for (u32 place = (table)->node_starts[row], end = (table)->node_starts[(row) + 1], node;                       \
	     place < end && (node = table__node(table, place, end)); place++)

static inline const struct location *table__location(const struct table *table, u32 row)
{
	return &table->profile->all.locations.items[table->rows.items[row].location];
}

/* For a loop over the shown rows in any order. If all are shown, their stored order is the faster way through them. */
static inline u32 table__any_shown_row(const struct table *table, size_t position)
{
	return table->shown.count == table->rows.count ? (u32)position : table->shown.items[position];
}

/* A name is three steps from its row. A loop calls this with the rows that are 36, 24 and 12 ahead. */
static inline void table__prefetch_names(const struct table *table, u32 far, u32 middle, u32 near)
{
	if (table->rows.items[far].is_named)
		prefetch(&table__location(table, far)->symbol);
	if (table->rows.items[middle].is_named)
		prefetch(&table__location(table, middle)->symbol->name);
	if (table->rows.items[near].is_named)
		symbols__prefetch(NULL, table__location(table, near)->symbol);
}

static inline void table__prefetch_sums(const struct table *table, u32 row)
{
	prefetch(&table__sums(table, row, 0)->self);
	prefetch(&table__sums(table, row, 0)->overhead);
	prefetch(&table__sums(table, row, table->options.series_count - 1)->overhead);
}

/* Sorted rows lie all over memory. A loop over table->shown calls this with each position. */
static inline void table__prefetch_ahead(const struct table *table, size_t position)
{
	const size_t last = table->shown.count - 1;
	const u32 *rows = table->shown.items, row = rows[MIN(position + 48, last)];

	table__prefetch_names(table, rows[MIN(position + 36, last)], rows[MIN(position + 24, last)],
	                      rows[MIN(position + 12, last)]);
	prefetch(&table->rows.items[row]);
	table__prefetch_sums(table, row);
}

static inline double table__percent(const struct table *table, u64 period, u32 column)
{
	return table->totals[column].period ? 100.0 * (double)period / (double)table->totals[column].period : 0;
}

/* For keys other than sums and the symbol: a number or an interned string. */
u64 table__value(const struct table *table, u32 row, enum key_id key);

/* Of the values that the row's samples have for a context key, which need not be the table's, the heaviest. */
u64 table__heaviest_value(const struct table *table, u32 row, enum key_id key);

/* Whether two rows agree on a key that is not a sum. */
bool table__same_value(const struct table *table, u32 row, u32 other, enum key_id key);

/* The text of a key that is not a sum, safe for a terminal. */
void table__format_value(const struct table *table, u32 row, enum key_id key, struct outbuf *out);

/* Orders `rows` by `order`, and then by all of the table's keys. */
void table__sort(const struct table *table, const struct key_list *order, u32 *rows, size_t count);
