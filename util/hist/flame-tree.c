#include "util/hist/flame-tree.h"

struct merger {
	const struct profile *profile;
	const struct zoom *zoom;
	struct stack_table stacks;
	struct hashmap
		leaders; /* a frame's id to its first location, or a thread's name to its first context; plus one */
	u32 *leader_of;  /* for each location, plus one */
	u32_vec path;    /* the merged node at each depth */
};

static u64 frame_id(const struct profile *profile, const struct location *location)
{
	return location->symbol ? profile__function_id(profile, location)
	                        : hash_bytes(location__dso_name(location), strlen(location__dso_name(location))) +
	                                  location->cpumode;
}

static u32 leader(struct merger *merger, u64 id, bool is_thread, u32 candidate)
{
	union hashmap_value *first = hashmap__slot(&merger->leaders, id, is_thread);

	if (!first->number)
		first->number = candidate + 1;
	return (u32)first->number - 1;
}

static u32 frame_of(struct merger *merger, u32 location)
{
	const struct profile *profile = merger->profile;

	if (!merger->leader_of[location])
		merger->leader_of[location] =
			1 + leader(merger, frame_id(profile, &profile->all.locations.items[location]), false, location);
	return merger->leader_of[location] - 1;
}

static bool wants_sample_at(const struct merger *merger, const struct location *location)
{
	const struct sample_filter *filter = &merger->profile->filter;

	return zoom__wants_place(merger->zoom, location) &&
	       (!filter->selects_frames ||
	        sample_filter__wants_place(filter, location->dso, location->symbol, location->offset));
}

static void merge_context(struct merger *merger, u32 root)
{
	const struct profile *profile = merger->profile;
	const struct tree_node *nodes = profile->tree.nodes;
	const u32 context = nodes[root].location;

	vec_grow_zeroed(&merger->path, 2);
	merger->path.items[1] = stack_table__child(
		&merger->stacks, 0, leader(merger, profile__context_value(profile, context, KEY_COMM), true, context));
	for (u32 node = root + 1; node < nodes[root].end; node++) {
		const u32 location = nodes[node].location & ~LOCATION_HIDDEN, depth = nodes[node].depth;
		const struct weight self = stack_tree__self(&profile->tree, node);
		u32 merged = merger->path.items[depth - 1];

		/* A sample without a stack has only its hidden node to show. */
		if (!(nodes[node].location & LOCATION_HIDDEN) || nodes[node].parent == root)
			merged = stack_table__child(&merger->stacks, merged, frame_of(merger, location));
		vec_grow_zeroed(&merger->path, (size_t)depth + 1);
		merger->path.items[depth] = merged;
		if (self.count && wants_sample_at(merger, &profile->all.locations.items[location]))
			weight__add(&merger->stacks.nodes.items[merged].self, self);
	}
}

void flame_tree__build(struct stack_tree *flame, const struct profile *profile, u32 series, const struct zoom *zoom)
{
	const struct stack_tree *tree = &profile->tree;
	struct merger merger = { .profile = profile,
		                 .zoom = zoom,
		                 .leader_of = xcalloc(profile->all.locations.count, sizeof(u32)) };

	stack_table__init(&merger.stacks);
	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end) {
		const u32 context = tree->nodes[root].location;

		if (profile__context(profile, context)[0] == series && zoom__wants_context(zoom, profile, context))
			merge_context(&merger, root);
	}
	stack_tree__build(flame, &merger.stacks);
	stack_table__free(&merger.stacks);
	hashmap__free(&merger.leaders);
	vec_free(&merger.path);
	free(merger.leader_of);
}

u64 flame_tree__id(const struct stack_tree *flame, const struct profile *profile, u32 node)
{
	const struct location *location = flame_tree__location(flame, profile, node);

	if (location)
		return frame_id(profile, location);
	return node ? profile__context_value(profile, flame->nodes[node].location, KEY_COMM) : 0;
}

void flame_tree__format_name(const struct stack_tree *flame, const struct profile *profile, u32 node,
                             struct outbuf *out)
{
	const struct location *location = flame_tree__location(flame, profile, node);

	if (!location)
		outbuf__puts(out, node ? (const char *)(uintptr_t)flame_tree__id(flame, profile, node) : "all");
	else if (location->symbol)
		outbuf__puts(out, symbol__name(location->symbol));
	else
		outbuf__printf(out, *location__dso_name(location) == '[' ? "%s" : "[%s]", location__dso_name(location));
}
