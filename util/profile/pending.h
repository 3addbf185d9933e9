/*
 * Samples on their way into an aggregate. Its tables outgrow the cache, and each step down a stack waits for the one
 * before. So the steps of many samples are collected, and taken side by side with their memory asked for ahead.
 */
#pragma once

#include "util/profile/aggregate.h"

/* In the number of a node or a location: it is not known yet, and the rest is a place in a list of `pending`. */
#define IS_PENDING (1U << 30)

#define PENDING_LIMIT 384

struct pending_step {
	u32 node;     /* the parent and, once the step is taken, the child */
	u32 location; /* with LOCATION_HIDDEN: no step at all if the parent is at that location */
	u32 wave;     /* how many of its ancestors are pending */
	u32 next;     /* in its wave, plus one */
};

struct pending {
	VEC(struct location) locations;
	u32_vec location_numbers;
	VEC(struct pending_step) steps;
	u32_vec waves; /* the first step of each, plus one */
	VEC(struct timed_sample) samples;
};

static inline u32 pending__step(struct pending *pending, u32 parent, u32 location)
{
	const u32 wave = parent & IS_PENDING ? pending->steps.items[parent ^ IS_PENDING].wave + 1 : 0;

	if (wave == pending->waves.count)
		vec_push(&pending->waves, 0);
	vec_push(&pending->steps, (struct pending_step){ parent, location, wave, pending->waves.items[wave] });
	pending->waves.items[wave] = (u32)pending->steps.count;
	return (u32)(pending->steps.count - 1) | IS_PENDING;
}

static inline bool pending__is_full(const struct pending *pending)
{
	return pending->steps.count + pending->samples.count >= PENDING_LIMIT;
}

/* Adds it all. Until pending__clear(), the two functions below then translate numbers. */
void pending__apply(struct pending *pending, struct aggregate *aggregate, enum timeline_detail detail);

static inline u32 pending__node(const struct pending *pending, u32 node)
{
	return node & IS_PENDING ? pending->steps.items[node ^ IS_PENDING].node : node;
}

static inline u32 pending__location_number(const struct pending *pending, u32 location)
{
	return location & IS_PENDING
	               ? pending->location_numbers.items[location & (IS_PENDING - 1)] | (location & LOCATION_HIDDEN)
	               : location;
}

void pending__clear(struct pending *pending);
void pending__free(struct pending *pending);
