/* Pairs the beginning of each wait for a kernel lock with its end, and sums the waits up. */
#pragma once

#include "util/cmd/lock/options.h"
#include "util/session/session.h"

/* Only the first needs a call chain here, but upstream cannot read a recording unless both have one. */
#define CONTENTION_EVENTS "lock:contention_begin/call-graph=fp/,lock:contention_end/call-graph=fp/"
#define RELEASE_EVENT "lock:contended_release"

struct stack_entry {
	u64 ip;
	const struct frame *frame;
};

struct contention_decoder {
	enum lock_step {
		LOCK_UNDECIDED,
		LOCK_OTHER,
		LOCK_BEGIN,
		LOCK_END,
		LOCK_RELEASED,

		/* Of a kernel with lockdep. */
		LOCK_ACQUIRE,
		LOCK_CONTENDED,
		LOCK_ACQUIRED,
	} step;
	const struct tracepoint_field *address, *flags, *name;
};

struct wait {
	u64 since; /* zero while the lock is being taken without a wait */
	u32 row;
	bool is_counted; /* among the acquisitions */
};

struct lock_release {
	u64 time;
	s32 tid;
	const char *comm;
};

/* Zero it, and set the options and the rows' grouping. */
struct contention {
	const struct lock_options *options;
	struct lock_rows rows;

	VEC(struct contention_decoder) decoders; /* by evsel index */
	struct hashmap row_places, lock_frames;
	struct hashmap wait_places; /* by waiter and lock */
	struct hashmap releases;    /* the last of each lock */
	VEC(struct wait) waits;
	u32_vec spare_waits;
	VEC(struct stack_entry) stack;
};

struct consumer contention__consumer(struct contention *contention);

/* Fails if the recording lacks the events or stacks that it takes. */
int contention__check_events(const struct contention *contention, const struct session *session, struct error *err);
void contention__free(struct contention *contention);
