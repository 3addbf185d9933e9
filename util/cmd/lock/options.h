/* Which waits count, and the kinds of locks. */
#pragma once

#include "util/cmd/lock/table.h"
#include "util/symbol/symtab.h"

/* A bit for each type of a kernel lock, and for each enum futex_kind. */
struct lock_types {
	u32 kernel, user;
};

struct lock_options {
	int stack_skip, max_stack;
	struct lock_types types;    /* zeroed for all */
	string_vec locks;           /* addresses and names */
	string_vec stack_functions; /* parts of names */
	bool is_csv, all_stacks, counts_acquisitions;
};

static inline bool lock_types__is_all(struct lock_types types)
{
	return !types.kernel && !types.user;
}

/* Adds each type of a list, in which "rwsem" stands for "rwsem:R,rwsem:W". */
int lock_types__parse(struct lock_types *chosen, const char *list, struct error *err);

/* -L and -S. The name and the function may be NULL. */
bool lock_options__wants_lock(const struct lock_options *options, u64 address, const char *name);
bool lock_options__wants_function(const struct lock_options *options, const struct symbol *function);

/* Numbers the kernel's types from zero to below 32. */
u32 lock_type__of_flags(u32 flags);
const char *lock_type__name(u32 type);

/* A mutex announces each change between spinning and sleeping as if it were a new wait. */
bool lock_type__begins_repeatedly(u32 type);

bool is_lock_function(const char *function);
