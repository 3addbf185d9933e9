#include "util/profile/memos.h"

static void find_memos(struct collector *collector)
{
	struct pending *pending = &collector->pending;
	const struct pending_frame *frames = pending->frames.items;
	const size_t count = pending->frames.count;
	u32 *memos = vec_reserve(&pending->memos, count), *misses = vec_reserve(&pending->misses, count);
	size_t missed = 0;

	/* No branch here depends on a slot, since none could be predicted. */
	for (size_t i = 0; i < count; i++) {
		const struct address_slot slot = *pending__address_slot(pending, frames[i].at.offset, frames[i].owner);

		memos[i] = slot.memo;
		misses[missed] = (u32)i;
		missed += ((slot.offset ^ frames[i].at.offset) | (slot.owner ^ frames[i].owner)) != 0;
	}
	collector__find_memos(collector, frames, misses, missed, memos);
	for (size_t i = 0; i < missed; i++) {
		const struct pending_frame *frame = &frames[misses[i]];

		*pending__address_slot(pending, frame->at.offset, frame->owner) =
			(struct address_slot){ frame->at.offset, frame->owner, memos[misses[i]] };
	}
}

static inline struct path_slot *path_slot(struct pending *pending, u64 path)
{
	return &pending->caches->paths[path >> (64 - PATH_CACHE_BITS)];
}

/* A path is a sum with a term for each frame, so that one loop serves all samples. Two are equal once in 2^64. */
static void hash_paths(struct pending *pending)
{
	const struct pending_frame *frames = pending->frames.items;
	const u32 *memos = pending->memos.items;
	const size_t count = pending->frames.count;
	const u64 salt = BIT(63) | (u64)pending->path_salt << 32;
	u64 *sums = vec_reserve(&pending->sums, count + 1), sum = sums[0] = 0;

	for (size_t i = 0; i < count; i++)
		sums[i + 1] = sum += scramble((u64)frames[i].level << 32 | memos[i]);
	vec_for_each(sample, &pending->samples) {
		sample->path =
			sums[sample->end_frame] - sums[sample->first_frame] + scramble(salt | sample->timed.node);
		prefetch(path_slot(pending, sample->path));
	}
}

static void list_steps(struct collector *collector, const struct pending_sample *sample)
{
	struct pending *pending = &collector->pending;
	const u32 *memos = pending->memos.items, first = sample->first_frame;
	u32_vec *steps = &pending->steps;

	for (u32 frame = sample->end_frame; frame-- > first;) {
		if (likely(!(memos[frame] & HAS_INLINES))) {
			vec_push(steps, memos[frame]);
			continue;
		}

		const u32 *inlines = &collector->inline_locations.items[memos[frame] ^ HAS_INLINES];

		for (u32 i = 0; i < inlines[INLINES_COUNT]; i++)
			vec_push(steps, inlines[INLINES_FIRST + i]);
		if (frame == first)
			vec_push(steps, LOCATION_HIDDEN |
			                        collector__memo(collector,
			                                        collector->inline_frames.items[inlines[INLINES_FRAME]],
			                                        MEMO_SELF));
	}
	*vec_last(steps) |= pending->frames.items[first].level ? 0 : LOCATION_HIDDEN;
}

static struct path_walker start_walker(struct collector *collector, u32 number)
{
	struct pending *pending = &collector->pending;
	const u32 start = pending->samples.items[number].timed.node, first = (u32)pending->steps.count;

	list_steps(collector, &pending->samples.items[number]);

	const u32 *steps = pending->steps.items + first, end = (u32)pending->steps.count;
	const size_t limit =
		start == pending->last_start ? MIN(pending->last_steps.count, (size_t)(end - first - 1)) : 0;
	u32 shared = 0;

	while (shared < limit && steps[shared] == pending->last_steps.items[shared])
		shared++;
	return (struct path_walker){ shared ? pending->last_nodes.items[shared - 1] : start, first + shared, end,
		                     number };
}

static void remember_walk(struct pending *pending, const struct stack_table *stacks, u32 start, u32 leaf)
{
	const struct stack_node *nodes = stacks->nodes.items;
	size_t depth = 0;

	for (u32 node = leaf; node != start; node = nodes[node].parent)
		depth++;
	vec_reserve(&pending->last_steps, depth);
	vec_reserve(&pending->last_nodes, depth);
	pending->last_steps.count = depth;
	for (; depth--; leaf = nodes[leaf].parent) {
		pending->last_steps.items[depth] = nodes[leaf].location;
		pending->last_nodes.items[depth] = leaf;
	}
	pending->last_start = start;
}

static void walk_paths(struct collector *collector, const u32 *misses, size_t count)
{
	struct pending *pending = &collector->pending;
	struct stack_table *stacks = &collector->aggregate.stacks;
	struct pending_sample *samples = pending->samples.items;
	struct path_walker *walkers = vec_reserve(&pending->walkers, count);
	const u32 last_start = samples[misses[count - 1]].timed.node;

	pending->steps.count = 0;
	for (size_t i = 0; i < count; i++) {
		walkers[i] = start_walker(collector, misses[i]);
		stack_table__prefetch_child(stacks, walkers[i].node, pending->steps.items[walkers[i].next_step]);
	}
	vec_push(&pending->steps, 0);

	const u32 *steps = pending->steps.items;

	for (size_t left = count, kept; left; left = kept) {
		kept = 0;
		for (size_t i = 0; i < left; i++) {
			struct path_walker walker = walkers[i];

			walker.node = stack_table__step(stacks, walker.node, steps[walker.next_step++]);
			samples[walker.sample].timed.node = walker.node;
			walkers[kept] = walker;
			kept += walker.next_step < walker.end_step;
		}
		for (size_t i = 0; i < kept; i++)
			stack_table__prefetch_child(stacks, walkers[i].node, steps[walkers[i].next_step]);
	}
	for (size_t i = 0; i < count; i++) {
		const struct pending_sample *sample = &samples[misses[i]];

		*path_slot(pending, sample->path) = (struct path_slot){ sample->path, sample->timed.node };
		prefetch(&stacks->nodes.items[sample->timed.node]);
	}
	remember_walk(pending, stacks, last_start, samples[misses[count - 1]].timed.node);
}

static void find_nodes(struct collector *collector)
{
	struct pending *pending = &collector->pending;
	const struct stack_node *nodes = collector->aggregate.stacks.nodes.items;
	struct pending_sample *samples = pending->samples.items;
	const size_t count = pending->samples.count;
	u32 *misses = pending->misses.items;
	size_t missed = 0;

	for (size_t i = 0; i < count; i++) {
		const struct path_slot slot = *path_slot(pending, samples[i].path);
		const u32 is_new = slot.path != samples[i].path;
		const u32 node = (samples[i].timed.node & -is_new) | (slot.node & (is_new - 1));

		samples[i].timed.node = node;
		prefetch(&nodes[node]);
		misses[missed] = (u32)i;
		missed += is_new;
	}
	if (missed)
		walk_paths(collector, misses, missed);
}

/* The same address of generated code may be another function next time, so an anchor ends there. */
static void move_anchor(struct collector *collector, struct anchor *anchor)
{
	const struct pending *pending = &collector->pending;
	struct stack_table *stacks = &collector->aggregate.stacks;
	u32 frame = pending->samples.items[anchor->next_sample - 1].end_frame,
	    node = anchor__node(anchor, anchor->next_shared);

	anchor->next_sample = 0;
	anchor->ips.count = anchor->nodes.count = anchor->next_shared;
	for (size_t left = anchor->next_ips.count;
	     left-- && !(pending->frames.items[--frame].owner & OWNER_HAS_MEMO);) {
		const u32 memo = pending->memos.items[frame];
		const u32 *inlines = memo & HAS_INLINES ? &collector->inline_locations.items[memo ^ HAS_INLINES] : NULL;

		for (u32 i = 0; i < (inlines ? inlines[INLINES_COUNT] : 1); i++)
			node = stack_table__child(stacks, node, inlines ? inlines[INLINES_FIRST + i] : memo);
		vec_push(&anchor->ips, anchor->next_ips.items[left]);
		vec_push(&anchor->nodes, node);
	}
}

void collector__flush(struct collector *collector)
{
	struct pending *pending = &collector->pending;
	const enum timeline_detail detail = collector->profile->options.timeline;

	if (!pending->samples.count)
		return;
	find_memos(collector);
	hash_paths(pending);
	find_nodes(collector);
	vec_for_each(sample, &pending->samples)
		aggregate__add_sample(&collector->aggregate, &sample->timed, detail);
	for (size_t i = 0; i < RECENT_THREADS; i++) {
		if (pending->anchors[i].next_sample)
			move_anchor(collector, &pending->anchors[i]);
	}
	pending->frames.count = pending->samples.count = 0;
}

void pending__free(struct pending *pending)
{
	free(pending->caches);
	for (size_t i = 0; i < RECENT_THREADS; i++)
		anchor__free(&pending->anchors[i]);
	vec_free(&pending->frames);
	vec_free(&pending->samples);
	vec_free(&pending->memos);
	vec_free(&pending->misses);
	vec_free(&pending->sums);
	vec_free(&pending->steps);
	vec_free(&pending->walkers);
	vec_free(&pending->last_steps);
	vec_free(&pending->last_nodes);
}
