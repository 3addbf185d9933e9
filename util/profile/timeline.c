#include "util/profile/timeline.h"

#include "util/base/sort.h"

#define SAMPLES_PER_JOB 32768

/* About a millisecond, which holds a few samples at the usual frequencies. */
#define MIN_SHIFT 20

static void add(struct timeline *timeline, u32 node, u64 slot, struct weight weight)
{
	union hashmap_value *place = hashmap__slot(&timeline->places, node, slot);

	if (!place->number) {
		vec_push(&timeline->moments, (struct moment){ .slot = slot, .node = node });
		place->number = timeline->moments.count;
	}
	weight__add(&timeline->moments.items[place->number - 1].weight, weight);
}

static void add_all(struct timeline *into, const struct timeline *from, const u32 *nodes)
{
	vec_for_each(moment, &from->moments)
		add(into, nodes ? nodes[moment->node] : moment->node, moment->slot >> (into->shift - from->shift),
		    moment->weight);
}

static void cover(struct timeline *timeline, u64 first, u64 last)
{
	u32 shift = MAX(timeline->shift, (u32)MIN_SHIFT);

	timeline->first = timeline->shift ? MIN(timeline->first, first) : first;
	timeline->last = MAX(timeline->last, last);
	while ((timeline->last >> shift) - (timeline->first >> shift) >= TIMELINE_MAX_SLOTS)
		shift++;
	if (shift == timeline->shift)
		return;

	struct timeline finer = { .moments = timeline->moments, .places = timeline->places, .shift = timeline->shift };

	timeline->moments = (typeof(timeline->moments)){ 0 };
	timeline->places = (struct hashmap){ 0 };
	timeline->shift = shift;
	add_all(timeline, &finer, NULL);
	timeline__free(&finer);
}

static void add_to_slots(struct timeline *timeline, struct timed_sample sample)
{
	u64 at = sample.time - (sample.is_wait ? MIN(sample.period, sample.time) : 0);

	cover(timeline, at, sample.time);
	for (u64 slot = at >> timeline->shift; slot < sample.time >> timeline->shift; slot++) {
		const u64 part = ((slot + 1) << timeline->shift) - at;

		add(timeline, sample.node, slot, (struct weight){ part, 0 });
		at += part;
		sample.period -= part;
	}
	add(timeline, sample.node, sample.time >> timeline->shift, (struct weight){ sample.period, 1 });
}

void timeline__add(struct timeline *timeline, enum timeline_detail detail, struct timed_sample sample)
{
	timeline->is_bounded = detail == TIMELINE_BOUNDED;
	if (detail == TIMELINE_SLOTS || (timeline->is_bounded && timeline->samples.count >= TIMELINE_MAX_SAMPLES)) {
		add_to_slots(timeline, sample);
		return;
	}
	large_vec_make_room(&timeline->samples, 1);
	vec_push(&timeline->samples, sample);
}

struct renumbering {
	struct timed_sample *to;
	const struct timed_sample *from;
	const u32 *nodes;
};

static void renumber_some(void *context, size_t first, size_t end)
{
	const struct renumbering *job = context;

	for (size_t i = first; i < end; i++) {
		job->to[i] = job->from[i];
		job->to[i].node = job->nodes[job->to[i].node];
	}
}

void timeline__merge(struct timeline *into, const struct timeline *from, const u32 *nodes, struct loop_pool *pool)
{
	into->is_bounded |= from->is_bounded;
	if (from->samples.count) {
		large_vec_make_room(&into->samples, from->samples.count);
		parallel_for(
			pool, from->samples.count, SAMPLES_PER_JOB, renumber_some,
			&(struct renumbering){ into->samples.items + into->samples.count, from->samples.items, nodes });
		into->samples.count += from->samples.count;
	}
	if (!from->moments.count)
		return;
	cover(into, from->first, from->last);
	add_all(into, from, nodes);
}

void timeline__finish(struct timeline *timeline, const u32 *nodes, struct loop_pool *pool)
{
	if (timeline->is_bounded && (timeline->shift || timeline->samples.count > TIMELINE_MAX_SAMPLES)) {
		vec_for_each(sample, &timeline->samples)
			add_to_slots(timeline, *sample);
		vec_free(&timeline->samples);
	}
	hashmap__free(&timeline->places);
	parallel_for(pool, timeline->samples.count, SAMPLES_PER_JOB, renumber_some,
	             &(struct renumbering){ timeline->samples.items, timeline->samples.items, nodes });
	vec_for_each(moment, &timeline->moments)
		moment->node = nodes[moment->node];
}

/* Each worker took whole batches, so the samples lie in long runs of consecutive positions. */
u32 *timeline__order(const struct timeline *timeline)
{
	const struct timed_sample *samples = timeline->samples.items;
	const size_t count = timeline->samples.count;
	u32 *order = xreallocarray(NULL, count, sizeof(*order)), *next = order;
	auto_vec keyed_vec runs = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (!i || samples[i].position != samples[i - 1].position + 1)
			vec_push(&runs, (struct keyed){ samples[i].position, i });
	}
	sort_keyed(runs.items, runs.count);
	vec_for_each(run, &runs) {
		size_t i = run->value;

		do
			*next++ = (u32)i++;
		while (i < count && samples[i].position == samples[i - 1].position + 1);
	}
	return order;
}

void timeline__free(struct timeline *timeline)
{
	vec_free(&timeline->samples);
	vec_free(&timeline->moments);
	hashmap__free(&timeline->places);
}
