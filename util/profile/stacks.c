#include "util/profile/stacks.h"

#define NODES_PER_JOB 16384

static u32 add_node(struct stack_table *table, u32 parent, u32 location)
{
	return stack_table__append(table, parent, location, (struct weight){ 0 });
}

void stack_table__init(struct stack_table *table)
{
	*table = (struct stack_table){ 0 };
	add_node(table, 0, 0);
}

void stack_table__free(struct stack_table *table)
{
	table_free(table->later_children, table->later_capacity * sizeof(*table->later_children));
	vec_free(&table->first_uses);
	vec_free(&table->nodes);
	*table = (struct stack_table){ 0 };
}

static struct later_child *probe(const struct stack_table *table, u32 parent, u32 location)
{
	const size_t mask = table->later_capacity - 1;

	for (size_t at = stack_table__home(table, parent, location);; at = (at + 1) & mask) {
		struct later_child *child = &table->later_children[at];

		if (!child->node || (child->parent == parent && child->location == location))
			return child;
	}
}

static void grow(struct stack_table *table)
{
	struct later_child *old = table->later_children;
	const size_t old_capacity = table->later_capacity;

	table->later_capacity = old_capacity ? old_capacity * 2 : 1024;
	table->later_children = table_alloc(table->later_capacity * sizeof(*old));
	for (size_t i = 0; i < old_capacity; i++) {
		if (old[i].node)
			*probe(table, old[i].parent, old[i].location) = old[i];
	}
	table_free(old, old_capacity * sizeof(*old));
}

u32 stack_table__find_or_add(struct stack_table *table, u32 parent, u32 location)
{
	if (!table->nodes.items[parent].first_child) {
		const u32 node = add_node(table, parent, location);

		table->nodes.items[parent].first_child = node;
		table->nodes.items[parent].first_child_location = location;
		return node;
	}

	const u32 hidden = location & LOCATION_HIDDEN;

	vec_grow_zeroed(&table->first_uses, (size_t)(location ^ hidden) + 1);

	struct first_use *use = &table->first_uses.items[location ^ hidden];

	if (!use->node)
		*use = (struct first_use){ parent, add_node(table, parent, location) | hidden };
	if (use->parent == parent && (use->node & LOCATION_HIDDEN) == hidden)
		return use->node ^ hidden;
	if (unlikely(table->later_count * 8 >= table->later_capacity * 5))
		grow(table);

	struct later_child *child = probe(table, parent, location);

	if (!child->node) {
		*child = (struct later_child){ parent, location, add_node(table, parent, location) };
		table->later_count++;
	}
	return child->node;
}

u32 stack_table__find(const struct stack_table *table, u32 parent, u32 location)
{
	const struct stack_node *node = &table->nodes.items[parent];
	const u32 hidden = location & LOCATION_HIDDEN;

	if (node->first_child_location == location)
		return node->first_child;
	if ((location ^ hidden) >= table->first_uses.count)
		return 0;

	const struct first_use *use = &table->first_uses.items[location ^ hidden];

	if (!use->node || (use->parent == parent && (use->node & LOCATION_HIDDEN) == hidden))
		return use->node & ~LOCATION_HIDDEN;
	return table->later_capacity ? probe(table, parent, location)->node : 0;
}

struct layout {
	const struct stack_table *table;
	struct tree_node *to;
	const u32 *places;
	const struct subtree_extent {
		u32 end, depth;
	} * extents;
};

static void lay_out_some(void *context, size_t first, size_t end)
{
	const struct layout *layout = context;
	const struct stack_node *from = layout->table->nodes.items;

	for (size_t i = first; i < end; i++)
		layout->to[layout->places[i]] =
			(struct tree_node){ layout->places[from[i].parent], from[i].location, layout->extents[i].end,
			                    layout->extents[i].depth, from[i].self };
}

/* A parent always has a lower number than its children, so passes in number order replace a walk of the tree. */
void stack_tree__build(struct stack_tree *tree, const struct stack_table *table, u32 *places, struct loop_pool *pool)
{
	const struct stack_node *from = table->nodes.items;
	const u32 count = (u32)table->nodes.count;
	auto_free u32 *own_places = places ? NULL : xreallocarray(NULL, count, sizeof(u32));
	auto_free struct subtree_extent *extents = xreallocarray(NULL, count, sizeof(*extents));
	struct tree_node *to = xreallocarray(NULL, (size_t)count + 1, sizeof(*to));
	struct weight sum = { 0 };

	/*
	 * At first a node's place is the number of its descendants, and its depth is its parent, which spares a pass
	 * over the large nodes. Its `end` grows as its children get their places.
	 */
	places = memset(places ?: own_places, 0, count * sizeof(u32));
	for (u32 i = count; --i;) {
		extents[i].depth = from[i].parent;
		places[from[i].parent] += places[i] + 1;
	}
	places[0] = 0;
	extents[0] = (struct subtree_extent){ .end = 1 };
	for (u32 i = 1; i < count; i++) {
		struct subtree_extent *parent = &extents[extents[i].depth];
		const u32 place = parent->end;

		parent->end += places[i] + 1;
		extents[i].end = place + 1;
		extents[i].depth = parent->depth + 1;
		places[i] = place;
	}
	parallel_for(pool, count, NODES_PER_JOB, lay_out_some, &(struct layout){ table, to, places, extents });
	to[count] = (struct tree_node){ 0 };
	for (u32 i = 0; i <= count; i++) {
		const struct weight self = to[i].before;

		to[i].before = sum;
		weight__add(&sum, self);
	}
	*tree = (struct stack_tree){ to, count };
}

void stack_tree__free(struct stack_tree *tree)
{
	free(tree->nodes);
	*tree = (struct stack_tree){ 0 };
}
