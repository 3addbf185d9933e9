#include "util/report/flame-tree.h"

static u64 frame_id(const struct profile *profile, const struct location *location)
{
	return location->symbol ? profile__function_id(profile, location)
	                        : hash_bytes(location__dso_name(location), strlen(location__dso_name(location))) +
	                                  location->cpumode;
}

/* The first candidate that came with this id. */
static u32 leader(struct hashmap *leaders, u64 id, bool is_thread, u32 candidate)
{
	union hashmap_value *first = hashmap__slot(leaders, id, is_thread);

	if (!first->number)
		first->number = candidate + 1;
	return (u32)first->number - 1;
}

static const struct location *location_at(const struct profile *profile, u32 node)
{
	return &profile->all.locations.items[profile->tree.nodes[node].location & ~LOCATION_HIDDEN];
}

bool flame_tree__wants_samples(const struct profile *profile, u32 node)
{
	const struct location *location = location_at(profile, node);

	return !profile->filter.selects_frames ||
	       sample_filter__wants_place(&profile->filter, location->dso, location->symbol, location->offset);
}

void flame_tree__merge(struct stack_table *stacks, const struct profile *profile, u32 root, const u32 *frames,
                       u32 *merged)
{
	const struct tree_node *nodes = profile->tree.nodes;

	for (u32 node = root + 1; node < nodes[root].end; node++) {
		merged[node] = merged[nodes[node].parent];

		/* A sample without a stack has only its hidden node to show. */
		if (!(nodes[node].location & LOCATION_HIDDEN) || nodes[node].parent == root)
			merged[node] = stack_table__child(stacks, merged[node],
			                                  frames[nodes[node].location & ~LOCATION_HIDDEN]);
	}
}

void flame_tree__build(struct stack_tree *flame, const struct profile *profile, u32 series, const struct zoom *zoom)
{
	const struct stack_tree *tree = &profile->tree;
	auto_free u32 *frames = xcalloc(profile->all.locations.count, sizeof(u32));
	auto_free u32 *merged = xcalloc(tree->count, sizeof(u32));
	struct hashmap leaders = { 0 };
	struct stack_table stacks;

	stack_table__init(&stacks);
	for (u32 i = 0; i < profile->all.locations.count; i++)
		frames[i] = leader(&leaders, frame_id(profile, &profile->all.locations.items[i]), false, i);
	vec_for_each(listed, &profile->series.items[series].roots) {
		const u32 root = *listed;
		const u32 context = tree->nodes[root].location;

		if (!zoom__wants_context(zoom, profile, context))
			continue;
		merged[root] = stack_table__child(
			&stacks, 0,
			leader(&leaders, profile__context_value(profile, context, KEY_COMM), true, context));
		flame_tree__merge(&stacks, profile, root, frames, merged);
		for (u32 node = root + 1; node < tree->nodes[root].end; node++) {
			const struct weight self = stack_tree__self(tree, node);

			if (self.count && zoom__wants_place(zoom, location_at(profile, node)) &&
			    flame_tree__wants_samples(profile, node))
				weight__add(&stacks.nodes.items[merged[node]].self, self);
		}
	}
	stack_tree__build(flame, &stacks);
	stack_table__free(&stacks);
	hashmap__free(&leaders);
}

u64 flame_tree__id(const struct stack_tree *flame, const struct profile *profile, u32 node)
{
	const struct location *location = flame_tree__location(flame, profile, node);

	if (location)
		return frame_id(profile, location);
	return node ? profile__context_value(profile, flame->nodes[node].location, KEY_COMM) : 0;
}

void location__format_frame(const struct location *location, struct outbuf *out)
{
	const char *binary = location__dso_name(location);

	if (location->symbol) {
		outbuf__puts(out, symbol__name(location->symbol));
	} else if (*binary == '[') {
		outbuf__puts(out, binary);
	} else {
		outbuf__putc(out, '[');
		outbuf__puts(out, binary);
		outbuf__putc(out, ']');
	}
}

void flame_tree__format_name(const struct stack_tree *flame, const struct profile *profile, u32 node,
                             struct outbuf *out)
{
	const struct location *location = flame_tree__location(flame, profile, node);

	if (location)
		location__format_frame(location, out);
	else
		outbuf__puts(out, node ? (const char *)(uintptr_t)flame_tree__id(flame, profile, node) : "all");
}
