/* Merges the profile's stacks by frame, drops those that the filters emptied, and puts the rest in order. */
#include "util/report/flame.h"

#include "util/base/sort-text.h"
#include "util/base/sort.h"
#include "util/profile/pairing.h"

#define PREFETCH_DISTANCE 16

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

static const char *name_of_track(const void *track)
{
	return ((const struct flame_track *)track)->comm;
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
	sort_by_text(profile->pool, all.items, all.count, sizeof(*all.items), name_of_track, compare_tracks);
	vec_for_each(each, &all) {
		if (!flame->tracks.count || compare_tracks(vec_last(&flame->tracks), &each->track))
			vec_push(&flame->tracks, each->track);
		track_of[each->context] = (u32)flame->tracks.count - 1;
	}
}

/* A wait's hidden node repeats the location of one of its frames. */
static u32 find_blocker(const struct flame_builder *builder, u32 hidden)
{
	const struct tree_node *nodes = builder->flame->profile->tree.nodes;
	u32 node = nodes[hidden].parent;

	if (!(nodes[hidden].location & LOCATION_HIDDEN))
		return 0;
	while (nodes[node].depth > 1 && (nodes[node].location | LOCATION_HIDDEN) != nodes[hidden].location)
		node = nodes[node].parent;
	return nodes[node].depth > 1 ? builder->merged[node] : 0;
}

static void add_cell(struct flame_builder *builder, u32 context, u32 node, u64 time, struct weight weight)
{
	const struct profile *profile = builder->flame->profile;
	const struct location *place = profile__location_at(profile, node);
	const u64 ns_per_sample = builder->uses[profile__context(profile, context)[0]].ns_per_sample;
	const bool has_blocker =
		builder->flame->has_sites && series__has_blockers(profile__series_of(profile, context));

	if (ns_per_sample)
		weight.period = weight.count * ns_per_sample;
	if (weight.period && builder->track_of[context] != UINT32_MAX && zoom__wants_place(builder->zoom, place) &&
	    sample_filter__wants_place(&profile->filter, place->dso, place->symbol, place->offset))
		vec_push(&builder->flame->cells,
		         (struct flame_cell){ builder->merged[node], builder->track_of[context],
		                              has_blocker ? find_blocker(builder, node) : 0, time, weight });
}

static void add_timeline(struct flame_builder *builder)
{
	struct flame *flame = builder->flame;
	const struct timeline *timeline = &flame->profile->all.timeline;

	flame->slot_ns = timeline->shift ? UINT64_C(1) << timeline->shift : 0;
	vec_for_each(moment, &timeline->moments)
		add_cell(builder, builder->contexts[moment->node], moment->node, moment->slot << timeline->shift,
		         moment->weight);
	vec_for_each(sample, &timeline->samples)
		add_cell(builder, builder->contexts[sample->node], sample->node, sample->time,
		         (struct weight){ sample->period, 1 });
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
			const struct tree_node *ahead = &tree->nodes[MIN(node + PREFETCH_DISTANCE, tree->count)];
			const struct weight self = stack_tree__self(tree, node);

			if (ahead->parent && ahead->parent < node && merged[ahead->parent])
				stack_table__prefetch_child(&builder->stacks, merged[ahead->parent],
				                            frame_of_location[ahead->location & ~LOCATION_HIDDEN]);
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
	sort_keyed_in_parallel(flame->profile->pool, siblings.items, siblings.count);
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
			                     .end = placed[i].place + placed[i].size };
	}
	for (size_t i = 0; flame->has_sites && i < flame->nodes.count; i++) {
		struct flame_node *node = &flame->nodes.items[i];

		node->site = node->frame;
		node->frame = flame->sites.items[node->site].frame;
	}
	vec_for_each(cell, &flame->cells) {
		cell->node = placed[cell->node].place;
		cell->blocker = placed[cell->blocker].place;
	}
}

/* Sorts them, and adds up those that differed only in what was merged. */
static void order_cells(struct flame *flame)
{
	const size_t count = flame->cells.count;
	auto_free struct flame_cell *unordered = flame->cells.items;
	auto_free struct keyed *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ unordered[i].time, i };
	sort_keyed_in_parallel(flame->profile->pool, order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = (u64)unordered[order[i].value].blocker << 32 | unordered[order[i].value].track;
	sort_keyed_in_parallel(flame->profile->pool, order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = unordered[order[i].value].node;
	sort_keyed_in_parallel(flame->profile->pool, order, count);
	flame->cells = (typeof(flame->cells)){ 0 };
	for (size_t i = 0; i < count; i++) {
		const struct flame_cell *cell = &unordered[order[i].value];
		struct flame_cell *last = i ? vec_last(&flame->cells) : NULL;

		if (last && last->node == cell->node && last->blocker == cell->blocker && last->track == cell->track &&
		    last->time == cell->time)
			weight__add(&last->weight, cell->weight);
		else
			vec_push(&flame->cells, *cell);
	}
}

static void describe_events(struct flame *flame, const struct series_use *uses)
{
	for (size_t i = 0; i < flame->profile->series.count; i++) {
		if (uses[i].event >= flame->events.count)
			continue;

		const struct series *series = &flame->profile->series.items[i];
		struct flame_event *event = &flame->events.items[uses[i].event];

		event->units_differ |=
			event->series && !event->is_time && !series__have_one_unit(event->series, series);
		event->series = series;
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
	u32 root_frame = flame__name_frames(flame, frame_of_location, frame_of_track);

	if (flame->has_sites)
		root_frame = flame__find_sites(flame, frame_of_location, frame_of_track, root_frame);
	describe_events(flame, uses);
	stack_table__init(&builder.stacks);
	merge_stacks(&builder, frame_of_location, frame_of_track);
	if (contexts)
		add_timeline(&builder);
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
	vec_free(&flame->sites);
	vec_free(&flame->files);
	vec_for_each(listing, &flame->listings)
		vec_free(&listing->instructions);
	vec_free(&flame->listings);
}

void flame_sum__add(struct flame_sum *sum, const struct flame *flame, const struct flame_cell *cell)
{
	const struct flame_track *track = &flame->tracks.items[cell->track];

	if (!flame__draws(flame, track))
		return;
	*(track->is_baseline ? &sum->baseline : &sum->value) += cell->weight.period;
	sum->samples += track->is_baseline ? 0 : cell->weight.count;
	if (track->event == flame->waits)
		*(track->is_baseline ? &sum->baseline_waiting : &sum->waiting) += cell->weight.period;
}

struct flame_sum *flame__own_sums(const struct flame *flame)
{
	struct flame_sum *sums = xcalloc(flame->nodes.count, sizeof(*sums));

	vec_for_each(cell, &flame->cells)
		flame_sum__add(&sums[cell->node], flame, cell);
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

	for (size_t node = 1; node < flame->nodes.count; node = flame->nodes.items[node].end) {
		const struct flame_sum *a = &sums[node], *b = &sums[busiest];

		if ((COMPARE(a->value - a->waiting, b->value - b->waiting) ?: COMPARE(a->value, b->value)) > 0)
			busiest = node;
	}
	return flame->frames.items[flame->nodes.items[busiest].frame].name;
}
