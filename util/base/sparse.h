/* Zeroed memory of which little will be used: only the pages that are touched cost anything. */
#pragma once

#include <sys/mman.h>

#include "util/base/base.h"

static inline void *sparse_alloc(size_t size)
{
	void *array = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (array == MAP_FAILED)
		out_of_memory();
	return array;
}

static inline void sparse_free(void *array, size_t size)
{
	munmap(array, size + 1);
}
