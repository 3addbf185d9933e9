/* Merges the profile's stacks by frame, drops those that the filters emptied, and puts the rest in order. */
#include "util/report/flame.h"

#include "util/base/sort.h"

struct flame_builder {
	struct flame *flame;
	const struct series_use *uses;
	const struct zoom *zoom;
	struct stack_table stacks;
	u32 *track_of; /* for each context */
	u32 *merged;   /* for each node of the profile, its node in `stacks` */
	u32 *contexts; /* and its context; only with a timeline */
};

struct numbered_track {
	struct flame_track track;
	u32 context;
};

static int compare_tracks(const void *left, const void *right)
{
	const struct flame_track *a = left, *b = right;
	int order = strcmp(a->comm, b->comm);

	order = order ? order : COMPARE(a->pid, b->pid);
	order = order ? order : COMPARE(a->tid, b->tid);
	order = order ? order : COMPARE(a->event, b->event);
	return order ? order : COMPARE(a->is_baseline, b->is_baseline);
}

/* The one name that only this side has, or NULL. Names are interned. */
static const char *lone_name(const struct hashmap *names, bool in_baseline)
{
	const char *lone = NULL;

	hashmap_for_each(entry, names) {
		if (entry->key2 != in_baseline || hashmap__get(names, entry->key, !in_baseline).number)
			continue;
		if (lone)
			return NULL;
		lone = entry->value.pointer;
	}
	return lone;
}

/* Two builds of a program often have different names, and would then share no stack. */
static void pair_renamed_thread(struct numbered_track *all, size_t count)
{
	auto_hashmap struct hashmap names = { 0 };

	for (size_t i = 0; i < count; i++)
		hashmap__slot(&names, (uintptr_t)all[i].track.comm, all[i].track.is_baseline)->number =
			(uintptr_t)all[i].track.comm;

	const char *old = lone_name(&names, true), *new = lone_name(&names, false);

	if (!old || !new)
		return;
	pr_info("Comparing the thread '%s' with '%s' of the baseline.", new, old);
	for (size_t i = 0; i < count; i++)
		all[i].track.comm = all[i].track.comm == old ? new : all[i].track.comm;
}

/* `track_of` has room for each context, and gets UINT32_MAX for those that are left out. */
static void list_tracks(struct flame *flame, const struct series_use *uses, const struct zoom *zoom, u32 *track_of)
{
	const struct profile *profile = flame->profile;
	auto_vec VEC(struct numbered_track) all = { 0 };

	for (u32 context = 0; context < profile->all.contexts.values.count; context++) {
		const struct series_use *use = &uses[profile__context(profile, context)[0]];
		const struct flame_track track = {
			.comm = (const char *)(uintptr_t)profile__context_value(profile, context, KEY_COMM),
			.pid = (s32)profile__context_value(profile, context, KEY_TGID),
			.tid = (s32)profile__context_value(profile, context, KEY_TID),
			.event = use->event,
			.is_baseline = use->is_baseline,
		};

		track_of[context] = UINT32_MAX;
		if (use->event != NO_EVENT && zoom__wants_context(zoom, profile, context))
			vec_push(&all, (struct numbered_track){ track, context });
	}
	pair_renamed_thread(all.items, all.count);
	vec_sort(&all, compare_tracks);
	vec_for_each(each, &all) {
		if (!flame->tracks.count || compare_tracks(vec_last(&flame->tracks), &each->track))
			vec_push(&flame->tracks, each->track);
		track_of[each->context] = (u32)flame->tracks.count - 1;
	}
}

static void add_cell(struct flame_builder *builder, u32 context, u32 node, u32 slot, struct weight weight)
{
	const struct profile *profile = builder->flame->profile;
	const struct location *place = profile__location_at(profile, node);
	const u64 ns_per_sample = builder->uses[profile__context(profile, context)[0]].ns_per_sample;

	if (ns_per_sample)
		weight.period = weight.count * ns_per_sample;
	if (weight.period && builder->track_of[context] != UINT32_MAX && zoom__wants_place(builder->zoom, place) &&
	    sample_filter__wants_place(&profile->filter, place->dso, place->symbol, place->offset))
		vec_push(&builder->flame->cells,
		         (struct flame_cell){ builder->merged[node], builder->track_of[context], slot, weight });
}

static void add_moments(struct flame_builder *builder)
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

static void merge_stacks(struct flame_builder *builder, const u32 *frame_of_location, const u32 *frame_of_track)
{
	const struct profile *profile = builder->flame->profile;
	const struct stack_tree *tree = &profile->tree;
	u32 *merged = builder->merged;

	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end) {
		const u32 context = tree->nodes[root].location, track = builder->track_of[context];

		if (track != UINT32_MAX)
			merged[root] = stack_table__child(&builder->stacks, 0, frame_of_track[track]);
		for (u32 node = root + 1; node < tree->nodes[root].end; node++) {
			const struct weight self = stack_tree__self(tree, node);

			merged[node] = merged[tree->nodes[node].parent];
			if (track != UINT32_MAX && stack_tree__is_frame(tree, node))
				merged[node] = stack_table__child(
					&builder->stacks, merged[node],
					frame_of_location[tree->nodes[node].location & ~LOCATION_HIDDEN]);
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
	auto_free struct flame_placement {
		u32 size;         /* of its subtree; zero if that has no samples */
		u32 taken, place; /* at first, both count from the parent's first child */
	} *placed = xcalloc(count, sizeof(*placed));
	auto_vec keyed_vec siblings = { 0 };

	vec_for_each(cell, &flame->cells)
		placed[cell->node].size = 1;
	for (u32 i = count; --i;) {
		if (placed[i].size)
			placed[from[i].parent].size = MAX(placed[from[i].parent].size, 1U) + placed[i].size;
	}
	vec_grow_zeroed(&flame->nodes, MAX(placed[0].size, 1U));
	flame->nodes.items[0] = (struct flame_node){ .frame = root_frame, .end = (u32)flame->nodes.count };
	for (u32 i = 1; i < count; i++) {
		if (placed[i].size && placed[i].size + 1 < placed[from[i].parent].size)
			vec_push(&siblings, (struct keyed){ from[i].location, i });
	}
	sort_keyed(siblings.items, siblings.count);
	vec_for_each(sibling, &siblings) {
		struct flame_placement *parent = &placed[from[sibling->value].parent];

		placed[sibling->value].place = parent->taken;
		parent->taken += placed[sibling->value].size;
	}
	for (u32 i = 1; i < count; i++) {
		const u32 parent = placed[from[i].parent].place;

		if (!placed[i].size)
			continue;
		placed[i].place += parent + 1;
		flame->nodes.items[placed[i].place] =
			(struct flame_node){ from[i].location, parent, flame->nodes.items[parent].depth + 1,
			                     placed[i].place + placed[i].size };
	}
	vec_for_each(cell, &flame->cells)
		cell->node = placed[cell->node].place;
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

void flame__build(struct flame *flame, const struct series_use *uses, const struct zoom *zoom)
{
	const struct profile *profile = flame->profile;
	auto_free u32 *track_of = xcalloc(profile->all.contexts.values.count, sizeof(u32));
	auto_free u32 *merged = xcalloc(profile->tree.count, sizeof(u32));
	auto_free u32 *contexts = profile->options.timeline ? xcalloc(profile->tree.count, sizeof(u32)) : NULL;
	struct flame_builder builder = {
		.flame = flame, .uses = uses, .zoom = zoom, .track_of = track_of, .merged = merged, .contexts = contexts
	};

	list_tracks(flame, uses, zoom, track_of);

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

void flame__free(struct flame *flame)
{
	interner__free(&flame->names);
	vec_free(&flame->frames);
	vec_free(&flame->nodes);
	vec_free(&flame->events);
	vec_free(&flame->tracks);
	vec_free(&flame->cells);
}

struct flame_sum *flame__own_sums(const struct flame *flame)
{
	struct flame_sum *sums = xcalloc(flame->nodes.count, sizeof(*sums));

	vec_for_each(cell, &flame->cells) {
		const struct flame_track *track = &flame->tracks.items[cell->track];
		struct flame_sum *sum = &sums[cell->node];

		if (!flame__draws(flame, track))
			continue;
		*(track->is_baseline ? &sum->baseline : &sum->value) += cell->weight.period;
		sum->samples += track->is_baseline ? 0 : cell->weight.count;
		if (track->event == flame->waits)
			*(track->is_baseline ? &sum->baseline_waiting : &sum->waiting) += cell->weight.period;
	}
	return sums;
}

struct flame_sum *flame__total_sums(const struct flame *flame)
{
	struct flame_sum *sums = flame__own_sums(flame);

	for (size_t node = flame->nodes.count; --node;) {
		struct flame_sum *parent = &sums[flame->nodes.items[node].parent];

		parent->value += sums[node].value;
		parent->samples += sums[node].samples;
		parent->waiting += sums[node].waiting;
		parent->baseline += sums[node].baseline;
		parent->baseline_waiting += sums[node].baseline_waiting;
	}
	return sums;
}

const char *flame__busiest_name(const struct flame *flame)
{
	auto_free struct flame_sum *sums = flame__total_sums(flame);
	size_t busiest = 1;

	for (size_t node = 1; node < flame->nodes.count; node++)
		busiest = sums[node].value > sums[busiest].value ? node : busiest;
	return flame->frames.items[flame->nodes.items[busiest].frame].name;
}
