/* Sums up the waits for a program's own locks, which the recorder has timed already; see record/lock-waits.h. */
#pragma once

#include "util/cmd/lock/options.h"
#include "util/session/session.h"

/* Zero it, and set the options and the rows' grouping. */
struct latest_wait {
	u32 row;
	u64 time;
};

struct user_locks {
	const struct lock_options *options;
	struct lock_rows rows;

	struct hashmap lock_places, thread_places;
	struct hashmap stack_numbers; /* by the hash of their frames */
	struct hashmap share_places;  /* by row and stack */
	struct interner stacks;       /* as text */
	VEC(struct stack_share) shares;
	u64_vec unfinished; /* by row */
	VEC(struct latest_wait) waits;
	struct hashmap wait_places; /* by thread and lock */
};

bool has_user_locks(const struct session *session);
int user_locks__read(struct user_locks *self, struct session *session, struct error *err);
void user_locks__free(struct user_locks *self);
