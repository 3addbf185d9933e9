/* The rows of perf lock contention as text. */
#pragma once

#include "util/cmd/lock/contention.h"

enum lock_figure {
	LOCK_CONTENDED,
	LOCK_WAIT_TOTAL,
	LOCK_WAIT_MAX,
	LOCK_WAIT_AVERAGE,
	LOCK_WAIT_MIN,
	LOCK_FIGURE_COUNT,
};

struct lock_table {
	enum lock_figure key;
	enum lock_figure columns[LOCK_FIGURE_COUNT];
	int column_count;
	int entries;           /* zero for all */
	const char *separator; /* NULL for aligned columns */
	bool no_heading;
};

/* `key` and `fields` are as typed, or NULL. */
int lock_table__choose_columns(struct lock_table *table, const char *key, const char *fields, struct error *err);
void lock_table__format(const struct lock_table *table, const struct contention *contention, struct outbuf *out);
