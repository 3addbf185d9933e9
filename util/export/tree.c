/* Merges the profile's stacks by frame, drops those that the filters emptied, and puts the rest in order. */
#include "util/base/sort.h"
#include "util/export/build.h"
#include "util/report/flame-tree.h"

struct builder {
	struct flame *flame;
	const struct series_use *uses;
	struct stack_table stacks;
	u32 *track_of; /* for each context */
	u32 *merged;   /* for each node of the profile, its node in `stacks` */
	u32 *contexts; /* and its context; only with a timeline */
};

static void add_cell(struct builder *builder, u32 context, u32 node, u32 slot, struct weight weight)
{
	const struct profile *profile = builder->flame->profile;
	const u64 ns_per_sample = builder->uses[profile__context(profile, context)[0]].ns_per_sample;

	if (ns_per_sample)
		weight.period = weight.count * ns_per_sample;
	if (weight.period && builder->track_of[context] != UINT32_MAX && flame_tree__wants_samples(profile, node))
		vec_push(&builder->flame->cells,
		         (struct flame_cell){ builder->merged[node], builder->track_of[context], slot, weight });
}

static void add_moments(struct builder *builder)
{
	struct flame *flame = builder->flame;
	const struct timeline *timeline = &flame->profile->all.timeline;
	const u64 first = timeline->first >> timeline->shift;

	flame->slot_ns = UINT64_C(1) << timeline->shift;
	flame->slot_count = (u32)((timeline->last >> timeline->shift) - first) + 1;
	vec_for_each(moment, &timeline->moments)
		add_cell(builder, builder->contexts[moment->node], moment->node, (u32)(moment->slot - first),
		         moment->weight);
}

static void merge_stacks(struct builder *builder, const u32 *frame_of_location, const u32 *frame_of_track)
{
	const struct profile *profile = builder->flame->profile;
	const struct stack_tree *tree = &profile->tree;

	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end) {
		const u32 context = tree->nodes[root].location, track = builder->track_of[context];

		if (track != UINT32_MAX) {
			builder->merged[root] = stack_table__child(&builder->stacks, 0, frame_of_track[track]);
			flame_tree__merge(&builder->stacks, profile, root, frame_of_location, builder->merged);
		}
		for (u32 node = root + 1; node < tree->nodes[root].end; node++) {
			const struct weight self = stack_tree__self(tree, node);

			if (builder->contexts)
				builder->contexts[node] = context;
			else if (self.count)
				add_cell(builder, context, node, 0, self);
		}
	}
}

/* A parent has a lower number than its children, so passes in number order replace a walk of the tree. */
static void lay_out(struct flame *flame, const struct stack_table *stacks, u32 root_frame)
{
	const struct stack_node *from = stacks->nodes.items;
	const u32 count = (u32)stacks->nodes.count;
	auto_free struct placement {
		u32 size;         /* of its subtree; zero if that has no samples */
		u32 taken, place; /* at first, both count from the parent's first child */
	} *placed = xcalloc(count, sizeof(*placed));
	keyed_vec siblings = { 0 };

	vec_for_each(cell, &flame->cells)
		placed[cell->node].size = 1;
	for (u32 i = count; --i;) {
		if (placed[i].size)
			placed[from[i].parent].size = MAX(placed[from[i].parent].size, 1U) + placed[i].size;
	}
	vec_grow_zeroed(&flame->nodes, MAX(placed[0].size, 1U));
	flame->nodes.items[0].frame = root_frame;
	for (u32 i = 1; i < count; i++) {
		if (placed[i].size && placed[i].size + 1 < placed[from[i].parent].size)
			vec_push(&siblings, (struct keyed){ from[i].location, i });
	}
	sort_keyed(siblings.items, siblings.count);
	vec_for_each(sibling, &siblings) {
		struct placement *parent = &placed[from[sibling->value].parent];

		placed[sibling->value].place = parent->taken;
		parent->taken += placed[sibling->value].size;
	}
	for (u32 i = 1; i < count; i++) {
		const u32 parent = placed[from[i].parent].place;

		if (!placed[i].size)
			continue;
		placed[i].place += parent + 1;
		flame->nodes.items[placed[i].place] =
			(struct flame_node){ from[i].location, parent, flame->nodes.items[parent].depth + 1 };
	}
	vec_for_each(cell, &flame->cells)
		cell->node = placed[cell->node].place;
	vec_free(&siblings);
}

/* Sorts them, and adds up those that differed only in what was merged. */
static void order_cells(struct flame *flame)
{
	const size_t count = flame->cells.count;
	auto_free struct flame_cell *unordered = flame->cells.items;
	auto_free struct keyed *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ (u64)unordered[i].track * flame->slot_count + unordered[i].slot, i };
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = unordered[order[i].value].node;
	sort_keyed(order, count);
	flame->cells = (typeof(flame->cells)){ 0 };
	for (size_t i = 0; i < count; i++) {
		const struct flame_cell *cell = &unordered[order[i].value];
		struct flame_cell *last = i ? vec_last(&flame->cells) : NULL;

		if (last && last->node == cell->node && last->track == cell->track && last->slot == cell->slot)
			weight__add(&last->weight, cell->weight);
		else
			vec_push(&flame->cells, *cell);
	}
}

void flame__build_tree(struct flame *flame, const struct series_use *uses)
{
	const struct profile *profile = flame->profile;
	auto_free u32 *track_of = xcalloc(profile->all.contexts.values.count, sizeof(u32));
	auto_free u32 *merged = xcalloc(profile->tree.count, sizeof(u32));
	auto_free u32 *contexts = profile->options.timeline ? xcalloc(profile->tree.count, sizeof(u32)) : NULL;
	struct builder builder = {
		.flame = flame, .uses = uses, .track_of = track_of, .merged = merged, .contexts = contexts
	};

	flame__list_tracks(flame, uses, track_of);

	auto_free u32 *frame_of_location = xcalloc(profile->all.locations.count, sizeof(u32));
	auto_free u32 *frame_of_track = xcalloc(flame->tracks.count, sizeof(u32));
	const u32 root_frame = flame__name_frames(flame, frame_of_location, frame_of_track);

	flame->slot_count = 1;
	stack_table__init(&builder.stacks);
	merge_stacks(&builder, frame_of_location, frame_of_track);
	if (contexts)
		add_moments(&builder);
	lay_out(flame, &builder.stacks, root_frame);
	stack_table__free(&builder.stacks);
	order_cells(flame);
}
