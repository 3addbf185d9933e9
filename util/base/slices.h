/* An index of things that are sorted by their start address, which leaves a search only a few of them. */
#pragma once

#include "util/base/vec.h"

#define THINGS_PER_SLICE 2

/* Equal slices of the addresses from the first start on. Each has the last thing that starts no later. */
struct slices {
	u32_vec last;
	u64 first_start;
	int shift;
};

static inline void slices__build(struct slices *slices, const void *things, size_t count,
                                 u64 (*start_of)(const void *things, size_t index))
{
	slices->last.count = 0;
	if (!count)
		return;
	slices->first_start = start_of(things, 0);

	/* A few may lie far from the rest, as the kernel's modules do. They share the last slice. */
	const u64 span = start_of(things, count - 1 - count / 16) - slices->first_start;

	for (slices->shift = 0; span >> slices->shift > count / THINGS_PER_SLICE;)
		slices->shift++;

	const size_t wanted = (span >> slices->shift) + 1;

	vec_reserve(&slices->last, wanted + 1);
	for (size_t i = 0; i < count; i++) {
		const u64 distance = start_of(things, i) - slices->first_start;

		while (slices->last.count < wanted && (u64)slices->last.count << slices->shift < distance)
			slices->last.items[slices->last.count++] = (u32)i - 1;
	}
	while (slices->last.count <= wanted)
		slices->last.items[slices->last.count++] = (u32)count - 1;
}

/* The numbers of the first and the last thing that a search looks at, or NULL. */
static inline const u32 *slices__find(const struct slices *slices, u64 address)
{
	if (!slices->last.count || address < slices->first_start)
		return NULL;
	return &slices->last.items[MIN((address - slices->first_start) >> slices->shift, (u64)slices->last.count - 2)];
}

static inline void slices__free(struct slices *slices)
{
	vec_free(&slices->last);
}
