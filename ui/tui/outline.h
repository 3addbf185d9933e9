/*
 * A table's rows, each with as much of its call graph as is unfolded. Graphs are built only for the rows that are
 * looked at, so a place is a row and a line of it, not a number in one long list.
 */
#pragma once

#include "util/report/call-tree.h"

struct spot {
	size_t row;  /* a place in table->shown */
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
	struct hashmap graphs; /* by row */

	/* These outlive the table: an id names a row by its keys, and a line by the functions above it. */
	struct hashmap folds;
	u64 fold_count;
	bool all_open;
};

/* Call it with each new table, and when the options have changed. */
void outline__reset(struct outline *outline, const struct table *table, const struct graph_options *options);
void outline__free(struct outline *outline);

u64 outline__row_id(const struct outline *outline, size_t row);
size_t outline__line_count(struct outline *outline, size_t row);

/* Its node is valid until the next call. */
struct outline_line outline__line(struct outline *outline, struct spot spot);

/* Moves by up to `lines` lines, and returns by how many it did. */
size_t outline__forward(struct outline *outline, struct spot *spot, size_t lines);
size_t outline__back(struct outline *outline, struct spot *spot, size_t lines);

/* Folds or unfolds the line, and with `deep` all below it. `spot` moves to the first line of its run. */
void outline__toggle(struct outline *outline, struct spot *spot, bool deep);
void outline__fold_all(struct outline *outline, bool open);

static inline bool spot__is_before(struct spot a, struct spot b)
{
	return a.row < b.row || (a.row == b.row && a.line < b.line);
}
