/* Adds one worker's aggregate to another. */
#include "util/profile/aggregate.h"

#define PREFETCH_DISTANCE 12
#define LOCATIONS_PER_JOB 8192

static u32 renumber(const u32 *locations, u32 location)
{
	return locations[location & ~LOCATION_HIDDEN] | (location & LOCATION_HIDDEN);
}

/* What the node holds, a context or a location, by its number in `into`. */
static inline u32 renumber_node(struct aggregate *into, const struct aggregate *from, const u32 *locations,
                                const struct stack_node *node)
{
	if (node->parent)
		return renumber(locations, node->location);

	const struct interned *context = &from->contexts.values.items[node->location];

	return interner__add(&into->contexts, context->bytes, context->size);
}

void aggregate__merge_stacks(struct aggregate *into, const struct aggregate *from, u32_vec *numbers)
{
	const size_t count = from->stacks.nodes.count, known = numbers->count;
	auto_free u32 *nodes = xreallocarray(NULL, count, sizeof(u32));

	vec_reserve(numbers, from->locations.count + 1);
	numbers->count = from->locations.count;

	u32 *locations = numbers->items;

	if (numbers->count > known)
		aggregate__add_locations(into, from->locations.items + known, numbers->count - known,
		                         locations + known);
	nodes[0] = 0;
	for (size_t i = 1; i < count; i++) {
		const struct stack_node *node = &from->stacks.nodes.items[i];
		const struct stack_node *ahead = &from->stacks.nodes.items[MIN(i + PREFETCH_DISTANCE, count - 1)];
		const u32 location = renumber_node(into, from, locations, node);

		if (ahead->parent && ahead->parent < i)
			stack_table__prefetch_child(&into->stacks, nodes[ahead->parent],
			                            renumber(locations, ahead->location));
		nodes[i] = stack_table__child(&into->stacks, nodes[node->parent], location);
	}
	for (size_t i = 1; i < count; i++)
		weight__add(&into->stacks.nodes.items[nodes[i]].self, from->stacks.nodes.items[i].self);
	timeline__merge(&into->timeline, &from->timeline, nodes, NULL);
}

struct location_search {
	const struct aggregate *into, *from;
	u32 *numbers;
};

static void find_some_locations(void *context, size_t first, size_t end)
{
	const struct location_search *search = context;

	aggregate__find_locations(search->into, search->from->locations.items + first, end - first,
	                          search->numbers + first);
}

static u32 *append_locations(struct aggregate *into, const struct aggregate *from, struct loop_pool *pool)
{
	const size_t count = from->locations.count;
	u32 *numbers = xreallocarray(NULL, count, sizeof(u32));

	parallel_for(pool, count, LOCATIONS_PER_JOB, find_some_locations,
	             &(struct location_search){ into, from, numbers });
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] == NO_LOCATION)
			numbers[i] = aggregate__append_location(into, &from->locations.items[i]);
	}
	return numbers;
}

/* What `from` brings is distinct, so it needs no index. Nor can a node be there if its parent or location was not. */
static void append_stacks(struct aggregate *into, const struct aggregate *from, struct loop_pool *pool)
{
	const size_t count = from->stacks.nodes.count;
	const size_t known_nodes = into->stacks.nodes.count, known_locations = into->locations.count;
	auto_free u32 *locations = append_locations(into, from, pool);
	auto_free u32 *nodes = xreallocarray(NULL, count, sizeof(u32));
	auto_free u32 *shared = xreallocarray(NULL, count, sizeof(u32));
	size_t shared_count = 0;

	nodes[0] = 0;
	for (size_t i = 1; i < count; i++) {
		const struct stack_node *node = &from->stacks.nodes.items[i];
		const struct stack_node *ahead = &from->stacks.nodes.items[MIN(i + PREFETCH_DISTANCE, count - 1)];
		const u32 parent = nodes[node->parent];
		const u32 location = renumber_node(into, from, locations, node);
		const bool may_be_known =
			parent < known_nodes && (!parent || (location & ~LOCATION_HIDDEN) < known_locations);
		const u32 known = may_be_known ? stack_table__find(&into->stacks, parent, location) : 0;

		if (ahead->parent && ahead->parent < i && nodes[ahead->parent] < known_nodes)
			stack_table__prefetch_child(&into->stacks, nodes[ahead->parent],
			                            renumber(locations, ahead->location));
		nodes[i] = known ?: stack_table__append(&into->stacks, parent, location, node->self);
		shared[shared_count] = (u32)i;
		shared_count += known != 0;
	}

	/* In a loop of their own, these cache misses overlap. */
	for (size_t i = 0; i < shared_count; i++)
		weight__add(&into->stacks.nodes.items[nodes[shared[i]]].self, from->stacks.nodes.items[shared[i]].self);
	timeline__merge(&into->timeline, &from->timeline, nodes, pool);
}

static void merge_all_but_stacks(struct aggregate *into, const struct aggregate *from)
{
	heap_usage__merge(&into->heap, &from->heap);
	vec_for_each(hit, &from->hits.all)
		hits__add(&into->hits, hit);
	vec_grow_zeroed(&into->totals, from->totals.count);
	for (size_t i = 0; i < from->totals.count; i++)
		weight__add(&into->totals.items[i], from->totals.items[i]);
	vec_grow_zeroed(&into->undivided, from->undivided.count);
	for (size_t i = 0; i < from->undivided.count; i++)
		into->undivided.items[i] += from->undivided.items[i];
	hashmap_for_each(entry, &from->thread_names)
		aggregate__name_thread(into, entry->key, entry->key2, entry->value.pointer);
	stack_quality__add(&into->quality, &from->quality);
}

void aggregate__merge(struct aggregate *into, const struct aggregate *from)
{
	auto_vec u32_vec numbers = { 0 };

	aggregate__merge_stacks(into, from, &numbers);
	merge_all_but_stacks(into, from);
}

void aggregate__merge_last(struct aggregate *into, const struct aggregate *from, struct loop_pool *pool)
{
	append_stacks(into, from, pool);
	merge_all_but_stacks(into, from);
}
