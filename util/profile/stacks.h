/*
 * Stacks interned as (parent, location) pairs, with the weight of the samples that end in each.
 * Node 0 is the root. Its children are contexts, and hold a context's number in place of a location.
 */
#pragma once

#include "util/base/hashmap.h"
#include "util/base/loops.h"
#include "util/base/vec.h"

/*
 * Marks the node that says where a sample was taken when that is not the last frame of its stack: the function
 * around an inlined one, or any place at all when there is no stack. Call graphs do not show it.
 */
#define LOCATION_HIDDEN (1U << 31)

/* The bits above are for flags. */
#define MOST_STACK_NODES ((1U << 30) - 1)
#define MOST_LOCATIONS ((1U << 28) - 1)

#define NO_LOCATION UINT32_MAX

struct weight {
	u64 period, count;
};

static inline void weight__add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->count += more.count;
}

static inline struct weight weight__minus(struct weight a, struct weight b)
{
	return (struct weight){ a.period - b.period, a.count - b.count };
}

struct stack_node {
	u32 parent, location;

	/* Most nodes have one child, which so needs no place in the hash table. */
	u32 first_child, first_child_location;
	struct weight self;
};

struct first_use {
	u32 parent;
	u32 node; /* with the location's LOCATION_HIDDEN; zero while there is none */
};

struct stack_table {
	VEC(struct stack_node) nodes;

	/* By location: the first node that has it and is no first child. Most locations need no more than this. */
	VEC(struct first_use) first_uses;
	struct later_child {
		u32 parent, location, node;
	} * later_children;
	size_t later_count, later_capacity;
};

void stack_table__init(struct stack_table *table);
void stack_table__free(struct stack_table *table);
u32 stack_table__find_or_add(struct stack_table *table, u32 parent, u32 location);

/* Zero if there is none. */
u32 stack_table__find(const struct stack_table *table, u32 parent, u32 location);

/* Adds a node that no search will find. */
static inline u32 stack_table__append(struct stack_table *table, u32 parent, u32 location, struct weight self)
{
	if (table->nodes.count >= MOST_STACK_NODES)
		out_of_memory();
	large_vec_make_room(&table->nodes, 1);
	vec_push(&table->nodes,
	         (struct stack_node){
			 .parent = parent, .location = location, .first_child_location = NO_LOCATION, .self = self });
	return (u32)table->nodes.count - 1;
}

static inline size_t stack_table__home(const struct stack_table *table, u32 parent, u32 location)
{
	return hash_pair((u64)parent << 32 | location, 0) & (table->later_capacity - 1);
}

static inline void stack_table__prefetch_child(const struct stack_table *table, u32 parent, u32 location)
{
	prefetch(&table->nodes.items[parent]);
	if ((location & ~LOCATION_HIDDEN) >= table->first_uses.count)
		return;
	prefetch(&table->first_uses.items[location & ~LOCATION_HIDDEN]);
	if (table->later_capacity)
		prefetch(&table->later_children[stack_table__home(table, parent, location)]);
}

static inline u32 stack_table__child(struct stack_table *table, u32 parent, u32 location)
{
	const struct stack_node *node = &table->nodes.items[parent];

	return node->first_child_location == location ? node->first_child
	                                              : stack_table__find_or_add(table, parent, location);
}

/* The same, but a node that is at a hidden location already needs no child for it. */
static inline u32 stack_table__step(struct stack_table *table, u32 parent, u32 location)
{
	const struct stack_node *node = &table->nodes.items[parent];

	return node->parent && location == (node->location | LOCATION_HIDDEN)
	               ? parent
	               : stack_table__child(table, parent, location);
}

/*
 * The same tree laid out in preorder, so that a subtree is a range of nodes and its weight is a difference of two
 * running sums. One extra node ends the array.
 */
struct tree_node {
	u32 parent, location;
	u32 end; /* the node after its subtree */
	u32 depth;
	struct weight before; /* of all earlier nodes */
};

struct stack_tree {
	struct tree_node *nodes;
	u32 count;
};

/* `places`, unless NULL, gets the number in the tree of each node of the table. */
void stack_tree__build(struct stack_tree *tree, const struct stack_table *table, u32 *places, struct loop_pool *pool);
void stack_tree__free(struct stack_tree *tree);

static inline struct weight stack_tree__self(const struct stack_tree *tree, u32 node)
{
	return weight__minus(tree->nodes[node + 1].before, tree->nodes[node].before);
}

static inline struct weight stack_tree__total(const struct stack_tree *tree, u32 node)
{
	return weight__minus(tree->nodes[tree->nodes[node].end].before, tree->nodes[node].before);
}

/* For pictures of whole stacks, in which a sample without a stack has only its hidden node to show. */
static inline bool stack_tree__is_frame(const struct stack_tree *tree, u32 node)
{
	return !(tree->nodes[node].location & LOCATION_HIDDEN) || tree->nodes[node].depth == 2;
}
