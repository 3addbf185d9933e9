/*
 * When each stack was sampled: sample by sample, or in slots. For those, time is cut into aligned slots whose length is
 * a power of two, and which double whenever they get too many. So the length need not be known beforehand, and the
 * result does not depend on the order.
 */
#pragma once

#include "util/profile/stacks.h"

#define TIMELINE_MAX_SLOTS 400
#define TIMELINE_MAX_SAMPLES 2000000

enum timeline_detail {
	TIMELINE_NONE,
	TIMELINE_SLOTS,
	TIMELINE_SAMPLES, /* each one, so that memory follows their number */
	TIMELINE_BOUNDED, /* samples or, if there are more than TIMELINE_MAX_SAMPLES, slots */
};

struct timed_sample {
	u64 time, period;
	u32 node;
	u32 position : 31; /* in the recording */
	u32 is_wait : 1;   /* its period is the time that led up to it */
};

struct moment {
	u64 slot; /* its start, shifted right */
	u32 node;
	struct weight weight;
};

/* A zeroed one is empty. */
struct timeline {
	VEC(struct timed_sample) samples; /* in no order */
	VEC(struct moment) moments;
	struct hashmap places; /* (node, slot) to index plus one */
	u64 first, last;       /* times */
	u32 shift;             /* zero without slots */
	bool is_bounded;
};

/* A wait is spread over the slots that it covers. */
void timeline__add(struct timeline *timeline, enum timeline_detail detail, struct timed_sample sample);

/* `nodes` gives the number that each node of `from` has in `into`. */
void timeline__merge(struct timeline *into, const struct timeline *from, const u32 *nodes, struct loop_pool *pool);

/* Renumbers the nodes. Nothing can be added afterwards. */
void timeline__finish(struct timeline *timeline, const u32 *nodes, struct loop_pool *pool);

/* The places of the samples, in the order of the recording. On the heap. */
u32 *timeline__order(const struct timeline *timeline);
void timeline__free(struct timeline *timeline);
