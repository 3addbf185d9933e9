/*
 * When each stack was sampled. Time is cut into aligned slots whose length is a power of two, and which double
 * whenever they get too many. So the length need not be known beforehand, and the result does not depend on the order.
 */
#pragma once

#include "util/profile/stacks.h"

#define TIMELINE_MAX_SLOTS 400

struct moment {
	u64 slot; /* its start, shifted right */
	u32 node;
	struct weight weight;
};

/* A zeroed one is empty. */
struct timeline {
	VEC(struct moment) moments;
	struct hashmap places; /* (node, slot) to index plus one */
	u64 first, last;       /* times */
	u32 shift;
};

void timeline__add_sample(struct timeline *timeline, u32 node, u64 time, u64 period);

/* A sample whose period is the time that led up to `end`. It is spread over the slots that it covers. */
void timeline__add_wait(struct timeline *timeline, u32 node, u64 end, u64 duration);

/* `nodes` gives the number that each node of `from` has in `into`. */
void timeline__merge(struct timeline *into, const struct timeline *from, const u32 *nodes);

/* Renumbers the nodes. Nothing can be added afterwards. */
void timeline__finish(struct timeline *timeline, const u32 *nodes);
void timeline__free(struct timeline *timeline);
