/* The rows of perf lock contention as text. */
#pragma once

#include "util/cli/table.h"
#include "util/cmd/lock/contention.h"

struct lock_table {
	struct table_style style;
	const char *fields; /* as typed, or NULL */
	int entries;        /* zero for all */
	bool no_heading;
};

int lock_table__check(const struct lock_table *table, struct error *err);
void lock_table__format(const struct lock_table *options, const struct contention *contention, struct outbuf *out);
