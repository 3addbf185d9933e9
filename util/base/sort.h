/* Sorting large tables. By an integer key, that is several times faster than qsort(). */
#pragma once

#include "util/base/loops.h"
#include "util/base/vec.h"

struct keyed {
	u64 key;
	u64 value;
};

typedef VEC(struct keyed) keyed_vec;

/* Ascending and stable. */
void sort_keyed_in_parallel(struct loop_pool *pool, struct keyed *items, size_t count);

static inline void sort_keyed(struct keyed *items, size_t count)
{
	sort_keyed_in_parallel(NULL, items, count);
}

/* As qsort_r(). `compare` is called on any thread. */
void qsort_in_parallel(struct loop_pool *pool, void *items, size_t count, size_t size,
                       int (*compare)(const void *a, const void *b, void *context), void *context);
