/* Pairs lock:contention_begin with lock:contention_end, and sums the waits by caller, thread or lock. */
#pragma once

#include "util/base/error.h"
#include "util/base/statistics.h"
#include "util/session/session.h"

/* Only the first needs a call chain here, but upstream cannot read a recording unless both have one. */
#define CONTENTION_EVENTS "lock:contention_begin/call-graph=fp/,lock:contention_end/call-graph=fp/"

enum contention_grouping {
	CONTENTION_BY_CALLER,
	CONTENTION_BY_STACK,
	CONTENTION_BY_THREAD,
	CONTENTION_BY_LOCK,
};

struct contention_options {
	enum contention_grouping grouping;
	int stack_skip, max_stack;
	u32 types;                  /* bits from lock_types__parse(); zero for all */
	string_vec locks;           /* addresses and names */
	string_vec stack_functions; /* parts of names */
};

struct stack_entry {
	u64 ip;
	const struct frame *frame;
};

struct contention_row {
	struct accumulator waits;
	u32 type;

	/* Of the row's first wait. */
	s32 tid;
	const char *comm;
	struct stack_entry lock, caller;
	const struct stack_entry *stack;
	u32 depth;
};

struct contention_decoder {
	enum {
		CONTENTION_UNDECIDED,
		CONTENTION_OTHER,
		CONTENTION_BEGIN,
		CONTENTION_END
	} kind;
	const struct tracepoint_field *address, *flags;
};

struct wait {
	u64 since;
	u32 row;
};

/* Zero it and set the options. Its rows point into the session. */
struct contention {
	const struct contention_options *options;
	VEC(struct contention_row) rows;

	VEC(struct contention_decoder) decoders; /* by evsel index */
	struct hashmap row_places, lock_frames;
	struct hashmap wait_places; /* by waiter and lock */
	VEC(struct wait) waits;
	u32_vec spare_waits;
	VEC(struct stack_entry) stack;
	struct arena arena;
};

struct consumer contention__consumer(struct contention *contention);

/* Fails if the recording lacks the events or stacks that it takes. */
int contention__check_events(const struct contention *contention, const struct session *session, struct error *err);
void contention__free(struct contention *contention);

/* Numbers the kinds from zero to below 32. */
u32 lock_type__of_flags(u32 flags);
const char *lock_type__name(u32 type);

/* A mutex announces each change between spinning and sleeping as if it were a new wait. */
bool lock_type__begins_repeatedly(u32 type);

/* Sets a bit for each type of a list, in which "rwsem" stands for "rwsem:R,rwsem:W". */
int lock_types__parse(u32 *chosen, const char *list, struct error *err);

bool is_lock_function(const char *function);
