/* Merges the profile's stacks by frame, drops those that the filters emptied, and puts the rest in order. */
#include "util/report/flame.h"

#include "util/base/sort-text.h"
#include "util/base/sort.h"
#include "util/profile/pairing.h"

#define PREFETCH_DISTANCE 8
#define PREFETCHED_NODES 96

struct flame_builder {
	struct flame *flame;
	const struct series_use *uses;
	const struct zoom *zoom;
	const u32 *track_of; /* for each context */
	const u32 *frame_of_location, *frame_of_track;

	/* For each node of the profile: whether its subtree has cells. Once it is merged: its node in the flame. */
	u32 *numbers;

	/* Those to merge, the next one last. The key is the inverted frame; the value has the flame's parent too. */
	keyed_vec pending;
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
	return nodes[node].depth > 1 ? node : 0;
}

/* Until the stacks are merged, a cell has the profile's nodes. */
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
		         (struct flame_cell){ node, builder->track_of[context],
		                              has_blocker ? find_blocker(builder, node) : 0, time, weight });
}

static void add_timeline(struct flame_builder *builder)
{
	struct flame *flame = builder->flame;
	const struct timeline *timeline = &flame->profile->all.timeline;
	const struct stack_tree *tree = &flame->profile->tree;
	auto_free u32 *contexts = xreallocarray(NULL, tree->count, sizeof(u32));

	for (u32 node = 1; node < tree->count; node++)
		contexts[node] = tree->nodes[node].parent ? contexts[node - 1] : tree->nodes[node].location;
	flame->slot_ns = timeline->shift ? UINT64_C(1) << timeline->shift : 0;
	vec_for_each(moment, &timeline->moments)
		add_cell(builder, contexts[moment->node], moment->node, moment->slot << timeline->shift,
		         moment->weight);
	vec_for_each(sample, &timeline->samples)
		add_cell(builder, contexts[sample->node], sample->node, sample->time,
		         (struct weight){ sample->period, 1 });
}

static void add_sums(struct flame_builder *builder)
{
	const struct stack_tree *tree = &builder->flame->profile->tree;

	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end) {
		for (u32 node = root + 1; node < tree->nodes[root].end; node++) {
			const struct weight self = stack_tree__self(tree, node);

			if (self.count)
				add_cell(builder, tree->nodes[root].location, node, 0, self);
		}
	}
}

static void mark_subtrees_with_cells(struct flame_builder *builder)
{
	const struct stack_tree *tree = &builder->flame->profile->tree;

	vec_for_each(cell, &builder->flame->cells)
		builder->numbers[cell->node] = 1;
	for (u32 node = tree->count; --node;)
		builder->numbers[tree->nodes[node].parent] |= builder->numbers[node];
}

/* Merges a node of the profile into one of the flame, and makes its children pending. */
static void merge_node(struct flame_builder *builder, u32 node, u32 into)
{
	const struct profile *profile = builder->flame->profile;
	const struct tree_node *nodes = profile->tree.nodes;

	builder->numbers[node] = into;

	/* Each child is found through the one before. */
	for (u32 near = nodes[node + 1].end; near < MIN(nodes[node].end, node + PREFETCHED_NODES) && near > node;
	     near += 2)
		prefetch(&nodes[near]);
	for (u32 child = node + 1; child < nodes[node].end; child = nodes[child].end) {
		if (!builder->numbers[child])
			continue;
		if (node && !stack_tree__is_frame(&profile->tree, child)) {
			merge_node(builder, child, into);
			continue;
		}

		const u32 location = nodes[child].location & ~LOCATION_HIDDEN;
		const u32 frame = node ? builder->frame_of_location[location]
		                       : builder->frame_of_track[builder->track_of[location]];

		vec_push(&builder->pending, (struct keyed){ ~frame, (u64)into << 32 | child });
	}
}

static void merge_stacks(struct flame_builder *builder, u32 root_frame)
{
	struct flame *flame = builder->flame;
	keyed_vec *pending = &builder->pending;
	auto_vec u32_vec alike = { 0 };

	vec_reserve(&flame->nodes, flame->profile->tree.count);
	vec_push(pending, (struct keyed){ ~root_frame, 0 });
	while (pending->count) {
		const struct keyed next = *vec_last(pending);
		const u32 parent = (u32)(next.value >> 32), number = (u32)flame->nodes.count;

		vec_push(&flame->nodes,
		         (struct flame_node){ ~(u32)next.key, parent, number ? flame->nodes.items[parent].depth + 1 : 0,
		                              .end = number + 1 });
		for (alike.count = 0;
		     pending->count && vec_last(pending)->key == next.key && vec_last(pending)->value >> 32 == parent;)
			vec_push(&alike, (u32)pending->items[--pending->count].value);

		const size_t first_child = pending->count;

		vec_for_each(node, &alike)
			merge_node(builder, *node, number);
		if (pending->count > first_child + 1)
			sort_keyed_in_parallel(flame->profile->pool, pending->items + first_child,
			                       pending->count - first_child);
		if (pending->count > PREFETCH_DISTANCE) {
			const u32 soon = (u32)pending->items[pending->count - PREFETCH_DISTANCE].value;

			prefetch(&flame->profile->tree.nodes[soon]);
			prefetch(&flame->profile->tree.nodes[soon + 2]);
			prefetch(&builder->numbers[soon]);
		}
	}
	vec_free(pending);
}

static void finish_nodes(struct flame *flame, const u32 *numbers)
{
	for (size_t i = flame->nodes.count; i--;) {
		struct flame_node *node = &flame->nodes.items[i], *parent = &flame->nodes.items[node->parent];

		parent->end = MAX(parent->end, node->end);
		if (flame->has_sites) {
			node->site = node->frame;
			node->frame = flame->sites.items[node->site].frame;
		}
	}
	vec_for_each(cell, &flame->cells) {
		cell->node = numbers[cell->node];
		cell->blocker = numbers[cell->blocker];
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

	list_tracks(flame, uses, zoom, track_of);

	auto_free u32 *frame_of_location = xcalloc(profile->all.locations.count, sizeof(u32));
	auto_free u32 *frame_of_track = xcalloc(flame->tracks.count, sizeof(u32));
	u32 root_frame = flame__name_frames(flame, frame_of_location, frame_of_track);

	if (flame->has_sites)
		root_frame = flame__find_sites(flame, frame_of_location, frame_of_track, root_frame);
	describe_events(flame, uses);

	auto_free u32 *numbers = xcalloc(profile->tree.count, sizeof(u32));
	struct flame_builder builder = {
		flame, uses, zoom, track_of, frame_of_location, frame_of_track, .numbers = numbers
	};

	if (profile->options.timeline)
		add_timeline(&builder);
	else
		add_sums(&builder);
	mark_subtrees_with_cells(&builder);
	merge_stacks(&builder, root_frame);
	finish_nodes(flame, numbers);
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
