/*
 * A node of a call tree stands for a set of places in the stack tree. Walkers mark those places. To find a node's
 * children, each walker takes a step, and those that land on the same location go on together.
 */
#include "util/report/call-tree.h"

#include "util/base/sort.h"

#define PREFETCH_DISTANCE 16

enum walk_direction {
	WALK_UP,         /* towards the outermost caller */
	WALK_DOWN_OWN,   /* from the outermost caller towards the row's own samples */
	WALK_DOWN_OTHER, /* from the row towards samples in its callees */
};

struct walker {
	u32 node;
	enum walk_direction walk;
	u32 first_own, end_own; /* the row's own samples below the node */
	struct weight weight;
};

/* A node that has samples in the row itself, in preorder. One more ends the list. */
struct own_sample {
	u32 node;
	struct weight before;
};

struct pending_node {
	u32 node;
	size_t first_walker, end_walker;
	size_t walkers_in_use; /* by it and by the nodes that were pending before it */
};

struct build {
	struct call_tree *tree;
	const struct table *table;
	const struct tree_node *stacks;
	const struct graph_options *options;
};

static bool is_hidden(const struct build *build, u32 node)
{
	return build->stacks[node].location & LOCATION_HIDDEN;
}

static bool is_context(const struct build *build, u32 node)
{
	return !build->stacks[node].parent;
}

/* The first own sample in [first, end) whose node is not before `node`. */
static u32 find_own(const struct build *build, u32 first, u32 end, u32 node)
{
	while (first < end) {
		const u32 middle = first + (end - first) / 2;

		if (build->tree->own_samples.items[middle].node < node)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static void add_downward_walker(const struct build *build, u32 node, enum walk_direction walk, u32 first_own,
                                u32 end_own)
{
	const struct own_sample *own = build->tree->own_samples.items;
	struct walker walker = { .node = node, .walk = walk };

	if (is_hidden(build, node))
		return;
	walker.first_own = find_own(build, first_own, end_own, node);
	walker.end_own = find_own(build, walker.first_own, end_own, build->stacks[node].end);
	walker.weight = weight__minus(own[walker.end_own].before, own[walker.first_own].before);
	if (walk == WALK_DOWN_OTHER)
		walker.weight = weight__minus(stack_tree__total(&build->table->profile->tree, node), walker.weight);
	if (walker.weight.count)
		vec_push(&build->tree->walkers, walker);
}

/* Follows only the children that have own samples below them, since a context can have very many. */
static void step_towards_own(const struct build *build, u32 node, u32 first_own, u32 end_own)
{
	while (first_own < end_own) {
		u32 child = build->tree->own_samples.items[first_own].node;

		if (child == node) {
			first_own++;
			continue;
		}
		if (child < build->stacks[node + 1].end)
			child = node + 1;
		while (build->stacks[child].parent != node)
			child = build->stacks[child].parent;
		add_downward_walker(build, child, WALK_DOWN_OWN, first_own, end_own);
		first_own = find_own(build, first_own, end_own, build->stacks[child].end);
	}
}

static void add_upward_walker(const struct build *build, u32 node, struct weight weight)
{
	if (!is_context(build, node) && weight.count)
		vec_push(&build->tree->walkers, (struct walker){ .node = node, .walk = WALK_UP, .weight = weight });
}

static void step(const struct build *build, struct walker walker)
{
	if (walker.walk == WALK_UP) {
		add_upward_walker(build, build->stacks[walker.node].parent, walker.weight);
	} else if (walker.walk == WALK_DOWN_OWN) {
		step_towards_own(build, walker.node, walker.first_own, walker.end_own);
	} else {
		for (u32 child = walker.node + 1; child < build->stacks[walker.node].end;
		     child = build->stacks[child].end)
			add_downward_walker(build, child, WALK_DOWN_OTHER, walker.first_own, walker.end_own);
	}
}

/* Each stack is shown from the innermost place where the row is on it. */
static void start_upward(const struct build *build, u32 row)
{
	const struct table *table = build->table;
	const struct stack_tree *stacks = &table->profile->tree;
	struct call_tree *tree = build->tree;
	size_t kept = 0;

	tree->order.count = 0;
	table_for_each_node(node, table, row) {
		const struct weight weight =
			table->options.children ? stack_tree__total(stacks, node) : stack_tree__self(stacks, node);

		/* `order` is a stack of the walkers whose subtrees hold this node. */
		while (tree->order.count && vec_last(&tree->order)->key <= node)
			tree->order.count--;
		if (tree->order.count) {
			struct walker *outer = &tree->walkers.items[vec_last(&tree->order)->value];

			outer->weight = weight__minus(outer->weight, weight);
		}
		if (table->options.children)
			vec_push(&tree->order, (struct keyed){ build->stacks[node].end, tree->walkers.count });
		vec_push(&tree->walkers,
		         (struct walker){ .node = is_hidden(build, node) ? build->stacks[node].parent : node,
		                          .walk = WALK_UP,
		                          .weight = weight });
	}
	vec_for_each(walker, &tree->walkers) {
		if (walker->weight.count && !is_context(build, walker->node))
			tree->walkers.items[kept++] = *walker;
	}
	tree->walkers.count = kept;
}

/* The row's own samples are shown with their whole stacks, and the others from the outermost place of the row. */
static void start_downward(const struct build *build, u32 row)
{
	const struct table *table = build->table;
	struct call_tree *tree = build->tree;
	struct weight sum = { 0 };
	u32 covered = 0;

	tree->own_samples.count = 0;
	tree->order.count = 0;
	table_for_each_node(node, table, row) {
		const struct weight self = stack_tree__self(&table->profile->tree, node);

		/* `order` gets the outermost places. */
		if (table->options.children && node >= covered) {
			vec_push(&tree->order, (struct keyed){ .value = node });
			covered = build->stacks[node].end;
			prefetch(&build->stacks[covered].before);
		}
		if (self.count)
			vec_push(&tree->own_samples, (struct own_sample){ node, sum });
		weight__add(&sum, self);
	}

	const u32 own_count = (u32)tree->own_samples.count;

	vec_push(&tree->own_samples, (struct own_sample){ UINT32_MAX, sum });
	for (u32 first = 0, end; first < own_count; first = end) {
		u32 context = tree->own_samples.items[first].node;

		while (!is_context(build, context))
			context = build->stacks[context].parent;
		end = find_own(build, first, own_count, build->stacks[context].end);
		step_towards_own(build, context, first, end);
	}
	vec_for_each(outermost, &tree->order)
		add_downward_walker(build, (u32)outermost->value, WALK_DOWN_OTHER, 0, own_count);
}

static u32 location_of(const struct build *build, size_t walker)
{
	return build->stacks[build->tree->walkers.items[walker].node].location;
}

/* Makes the walkers from `first` on neighbours by location. */
static void gather(const struct build *build, size_t first)
{
	struct call_tree *tree = build->tree;
	const size_t count = tree->walkers.count - first;
	size_t alike = 1;

	while (alike < count && location_of(build, first + alike) == location_of(build, first))
		alike++;
	if (alike >= count)
		return;
	vec_reserve(&tree->order, count);
	for (size_t i = 0; i < count; i++)
		tree->order.items[i] = (struct keyed){ location_of(build, first + i), first + i };
	sort_keyed_in_parallel(build->table->profile->pool, tree->order.items, count);
	vec_reserve(&tree->walkers, first + 2 * count);
	for (size_t i = 0; i < count; i++)
		tree->walkers.items[first + count + i] = tree->walkers.items[tree->order.items[i].value];
	memcpy(tree->walkers.items + first, tree->walkers.items + first + count, count * sizeof(struct walker));
}

static int compare_pending(const void *a, const void *b, void *context)
{
	const struct build *build = context;
	const struct location *locations = build->table->profile->all.locations.items;
	const struct call_node *left = &build->tree->nodes.items[((const struct pending_node *)a)->node];
	const struct call_node *right = &build->tree->nodes.items[((const struct pending_node *)b)->node];
	const int order = COMPARE(right->total.period, left->total.period);

	return order ? order : location__compare(&locations[left->location], &locations[right->location]);
}

static void order_children(struct build *build, u32 first_child, struct pending_node *pending, u32 count)
{
	struct call_node *nodes = build->tree->nodes.items;

	if (count < 2)
		return;
	qsort_r(pending, count, sizeof(*pending), compare_pending, build);

	auto_free struct call_node *unsorted = xmemdup(nodes + first_child, count * sizeof(*nodes));

	for (u32 i = 0; i < count; i++) {
		nodes[first_child + i] = unsorted[pending[i].node - first_child];
		pending[i].node = first_child + i;
	}
}

/* Turns the walkers from `first` on into the children of `parent`. */
static void add_children(struct build *build, u32 parent, size_t first)
{
	struct call_tree *tree = build->tree;
	const u32 first_child = (u32)tree->nodes.count;
	struct weight below = { 0 };

	gather(build, first);
	for (size_t i = first; i < tree->walkers.count; i++)
		weight__add(&below, tree->walkers.items[i].weight);

	const u64 base = build->options->style == GRAPH_FRACTAL ? below.period : build->table->totals[0].period;
	const u64 least = (u64)((double)base * build->options->threshold / 100);

	for (size_t end = first; first < tree->walkers.count; first = end) {
		struct call_node child = { .location = location_of(build, first), .parent = parent };

		for (; end < tree->walkers.count && location_of(build, end) == child.location; end++)
			weight__add(&child.total, tree->walkers.items[end].weight);
		if (child.total.period < least)
			continue;
		vec_push(&tree->pending,
		         (struct pending_node){ (u32)tree->nodes.count, first, end, tree->walkers.count });
		vec_push(&tree->nodes, child);
	}

	const u32 count = (u32)tree->nodes.count - first_child;

	tree->nodes.items[parent].first_child = first_child;
	tree->nodes.items[parent].child_count = count;
	tree->nodes.items[parent].below = below;
	if (count)
		order_children(build, first_child, tree->pending.items + tree->pending.count - count, count);
}

void call_tree__build(struct call_tree *tree, const struct table *table, u32 row, const struct graph_options *options)
{
	struct build build = { tree, table, table->profile->tree.nodes, options };

	tree->nodes.count = tree->walkers.count = 0;
	vec_push(&tree->nodes, (struct call_node){ .total.period = table__sums(table, row, 0)->children });
	if (options->order == ORDER_CALLEE)
		start_upward(&build, row);
	else
		start_downward(&build, row);
	add_children(&build, 0, 0);
	while (tree->pending.count) {
		const struct pending_node next = tree->pending.items[--tree->pending.count];

		tree->walkers.count = next.walkers_in_use;
		for (size_t i = next.first_walker; i < next.end_walker; i++) {
			const struct walker *walkers = tree->walkers.items;
			const u32 later = walkers[MIN(i + 2 * PREFETCH_DISTANCE, next.end_walker - 1)].node;
			const u32 soon = walkers[MIN(i + PREFETCH_DISTANCE, next.end_walker - 1)].node;

			prefetch(&build.stacks[later]);
			prefetch(&build.stacks[later + 1].before);
			prefetch(&build.stacks[build.stacks[soon].end].before);
			step(&build, tree->walkers.items[i]);
		}
		add_children(&build, next.node, next.walkers_in_use);
	}
}

void call_tree__free(struct call_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->walkers);
	vec_free(&tree->own_samples);
	vec_free(&tree->pending);
	vec_free(&tree->order);
}
