/*
 * A table's rows, each with as much of its call graph as is unfolded. Graphs are built only for the rows that are
 * looked at, so a place is a row and a line of it, not a number in one long list. With a hierarchy, the rows are its
 * nodes that are not folded away, and only the leaves have graphs.
 */
#pragma once

#include "util/report/call-tree.h"
#include "util/report/hierarchy.h"

struct spot {
	size_t row;  /* a place in table->shown, or in the list of visible nodes */
	size_t line; /* zero is the row itself */
};

struct outline_line {
	const struct call_node *node; /* NULL for the row itself */
	u64 id;                       /* of what folds it: itself, or the first line of its run */
	u64 base;                     /* what its percentage is of */
	u32 indent;
	char sign;      /* '+', '-' or ' ' */
	bool has_value; /* false in a run, where it has all the samples of the line above */
};

enum fold {
	FOLD_CLOSED = 1,
	FOLD_OPEN,
	FOLD_ALL_CLOSED, /* and everything below it */
	FOLD_ALL_OPEN,
};

struct outline {
	const struct table *table;
	const struct graph_options *options;
	const struct hierarchy *hierarchy; /* may be NULL */
	VEC(struct visible_node) visible;
	struct hashmap graphs; /* by the table's row */

	/* These outlive the table: an id names a row by its keys, and a line by the functions above it. */
	struct hashmap folds;
	u64 fold_count;
	bool all_open;
};

/* Call it with each new table, and when the options have changed. */
void outline__reset(struct outline *outline, const struct table *table, const struct hierarchy *hierarchy,
                    const struct graph_options *options);
void outline__free(struct outline *outline);

static inline size_t outline__row_count(const struct outline *outline)
{
	return outline->hierarchy ? outline->visible.count : outline->table->shown.count;
}

/* NULL without a hierarchy. */
const struct hierarchy_node *outline__node(const struct outline *outline, size_t row);

/* The table's row that is shown there, or the heaviest of them; and the keys on which all of those agree. */
u32 outline__table_row(const struct outline *outline, size_t row);
bool outline__row_has_key(const struct outline *outline, size_t row, enum key_id key);

u64 outline__row_id(const struct outline *outline, size_t row);
size_t outline__line_count(struct outline *outline, size_t row);

/* Its node is valid until the next call. */
struct outline_line outline__line(struct outline *outline, struct spot spot);

/* Moves by up to `lines` lines, and returns by how many it did. */
size_t outline__forward(struct outline *outline, struct spot *spot, size_t lines);
size_t outline__back(struct outline *outline, struct spot *spot, size_t lines);

/* Folds or unfolds the line, and with `deep` all below it. `spot` moves to the first line of its run. */
void outline__toggle(struct outline *outline, struct spot *spot, bool deep);

/* `spot` moves to its row, or to what hides that. */
void outline__fold_all(struct outline *outline, struct spot *spot, bool open);

static inline bool spot__is_before(struct spot a, struct spot b)
{
	return a.row < b.row || (a.row == b.row && a.line < b.line);
}
