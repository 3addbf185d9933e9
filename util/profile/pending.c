#include "util/profile/pending.h"

static void take_wave(struct pending *pending, struct stack_table *stacks, u32 first)
{
	struct pending_step *steps = pending->steps.items;

	for (u32 at = first; at; at = steps[at - 1].next) {
		struct pending_step *step = &steps[at - 1];

		step->node = pending__node(pending, step->node);
		step->location = pending__location_number(pending, step->location);
		stack_table__prefetch_child(stacks, step->node, step->location);
	}
	for (u32 at = first; at; at = steps[at - 1].next) {
		struct pending_step *step = &steps[at - 1];

		step->node = stack_table__step(stacks, step->node, step->location);
		prefetch(&stacks->nodes.items[step->node]);
	}
}

void pending__apply(struct pending *pending, struct aggregate *aggregate, enum timeline_detail detail)
{
	vec_grow_zeroed(&pending->location_numbers, pending->locations.count);
	aggregate__add_locations(aggregate, pending->locations.items, pending->locations.count,
	                         pending->location_numbers.items);
	vec_for_each(first, &pending->waves)
		take_wave(pending, &aggregate->stacks, *first);
	vec_for_each(sample, &pending->samples) {
		sample->node = pending__node(pending, sample->node);
		aggregate__add_sample(aggregate, sample, detail);
	}
}

void pending__clear(struct pending *pending)
{
	pending->locations.count = pending->location_numbers.count = 0;
	pending->steps.count = pending->waves.count = pending->samples.count = 0;
}

void pending__free(struct pending *pending)
{
	vec_free(&pending->locations);
	vec_free(&pending->location_numbers);
	vec_free(&pending->steps);
	vec_free(&pending->waves);
	vec_free(&pending->samples);
}
