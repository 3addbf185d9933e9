/* Finds the generated function that held an address at a time. A zeroed index is empty. Not thread-safe. */
#pragma once

#include "util/base/hashmap.h"
#include "util/base/sort.h"
#include "util/runtime/jit/log.h"

struct jit_index {
	VEC(struct jit_entry) entries; /* by time */
	struct hashmap buckets;        /* level and span of addresses to a place in `lists`, plus one */
	VEC(u32_vec) lists;            /* places in `entries`, ascending */
	struct hashmap symbols;
	u8 levels; /* a bit for each that is in use */
};

struct jit_answer {
	const struct jit_function *function; /* NULL when there is no name */
	const struct symbol *symbol;         /* shared by all functions with this name, start and size */
	u64 until;                           /* the first time at which the answer may differ */
	bool is_uncertain;                   /* the address was changing hands */
	bool is_guess;                       /* it had other names too, at unknown times */
};

/* Empties the log's list of functions. They must outlive the index. */
void jit_index__take(struct jit_index *index, struct jit_log *log, bool keep_mangled);
struct jit_answer jit_index__find(const struct jit_index *index, u64 address, u64 time);

/* Appends the start and end of each function between two addresses, but for those known to be older than `time`. */
void jit_index__list(const struct jit_index *index, u64 start, u64 end, u64 time, keyed_vec *ranges);
void jit_index__free(struct jit_index *index);
