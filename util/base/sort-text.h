/* Sorting by a name. qsort() would miss the cache at each comparison; this reads each name about once. */
#pragma once

#include "util/base/loops.h"

/* As qsort(), but stable. `compare` must order by strcmp() of the items' texts first. */
void sort_by_text(struct loop_pool *pool, void *items, size_t count, size_t size,
                  const char *(*text_of)(const void *item), int (*compare)(const void *a, const void *b));
