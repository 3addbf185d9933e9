/* Kinds of kernel locks, as the flags of lock:contention_begin tell them apart, and the functions that take locks. */
#pragma once

#include "util/base/error.h"

/* Numbers the kinds from zero to below 32. */
u32 lock_type__of_flags(u32 flags);
const char *lock_type__name(u32 type);

/* A mutex announces each change between spinning and sleeping as if it were a new wait. */
bool lock_type__begins_repeatedly(u32 type);

/* Sets a bit for each type of a list, in which "rwsem" stands for "rwsem:R,rwsem:W". */
int lock_types__parse(u32 *chosen, const char *list, struct error *err);

bool is_lock_function(const char *function);
