/* Filling and merging a struct aggregate. */
#pragma once

#include "util/profile/profile.h"

struct thread_name {
	u64 time;
	bool from_leader;
	const char *comm;
};

void aggregate__init(struct aggregate *aggregate);
void aggregate__free(struct aggregate *aggregate);
u32 aggregate__location(struct aggregate *aggregate, const struct location *location);

/* The same for many. */
void aggregate__add_locations(struct aggregate *aggregate, const struct location *locations, size_t count,
                              u32 *numbers);

/* Adds none, and gives NO_LOCATION for those that are not there. */
void aggregate__find_locations(const struct aggregate *aggregate, const struct location *locations, size_t count,
                               u32 *numbers);

/* Adds one that no search will find. */
u32 aggregate__append_location(struct aggregate *aggregate, const struct location *location);
void aggregate__name_thread(struct aggregate *aggregate, u64 key, u64 id, const struct thread_name *name);
void aggregate__merge(struct aggregate *into, const struct aggregate *from);

/* The same, but faster. No location or stack can be added after it. */
void aggregate__merge_last(struct aggregate *into, const struct aggregate *from, struct loop_pool *pool);

/* Only the stacks, with their contexts and times. `numbers` keeps, between calls, each location's number in `into`. */
void aggregate__merge_stacks(struct aggregate *into, const struct aggregate *from, u32_vec *numbers);
void aggregate__forget_stacks(struct aggregate *aggregate);

static inline void aggregate__add_sample(struct aggregate *aggregate, const struct timed_sample *sample,
                                         enum timeline_detail detail)
{
	weight__add(&aggregate->stacks.nodes.items[sample->node].self, (struct weight){ sample->period, 1 });
	if (detail)
		timeline__add(&aggregate->timeline, detail, *sample);
}
