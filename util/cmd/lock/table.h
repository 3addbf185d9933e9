/* The rows of perf lock as text. */
#pragma once

#include "util/base/arena.h"
#include "util/base/statistics.h"
#include "util/cli/table.h"

/* What a row is about. */
enum lock_grouping {
	LOCKS_BY_CALLER,
	LOCKS_BY_STACK,
	LOCKS_BY_THREAD,
	LOCKS_BY_OWNER,
	LOCKS_BY_ADDRESS,
	LOCKS_BY_CGROUP,
	LOCKS_BY_NAME,
	LOCKS_BY_FUTEX,
	LOCKS_BY_FUTEX_WITH_STACKS,
};

/* Its texts are escaped. Those that the grouping does not show may be NULL. */
struct lock_row {
	struct accumulator waits;
	u64 acquired, address;
	s32 id; /* of the thread, or of a futex's process */
	const char *type, *name, *stacks;
	const char *waiter, *releaser; /* a futex's heaviest stacks */
	bool is_idle;

	size_t index;
	u64 average;
};

struct lock_rows {
	enum lock_grouping grouping;
	VEC(struct lock_row) all;
	struct arena texts;
};

/* Moves what `text` holds to the rows' own memory. */
const char *lock_rows__keep(struct lock_rows *rows, struct outbuf *text);
const char *lock_rows__escape(struct lock_rows *rows, const char *name);

/* A thread may wait before it names itself. `place` is the row's index plus one, or zero for a thread without a row. */
void lock_rows__rename(struct lock_rows *rows, u64 place, const char *name);
void lock_rows__free(struct lock_rows *rows);

struct lock_table {
	struct table_style style;
	const char *fields; /* as typed, or NULL */
	int entries;        /* zero for all */
	bool no_heading;
	bool is_report; /* it counts acquisitions too, and has the name first */
};

int lock_table__check(const struct lock_table *table, struct error *err);
void lock_table__format(const struct lock_table *options, struct lock_rows *rows, struct outbuf *out);

/* "12.34 ms" */
void put_wait_time(u64 ns, struct outbuf *out);
