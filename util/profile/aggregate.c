#include "util/profile/aggregate.h"

#define PREFETCH_DISTANCE 12

void aggregate__init(struct aggregate *aggregate)
{
	*aggregate = (struct aggregate){ 0 };
	stack_table__init(&aggregate->stacks);
}

void aggregate__free(struct aggregate *aggregate)
{
	vec_free(&aggregate->locations);
	location_index__free(&aggregate->location_index);
	interner__free(&aggregate->contexts);
	stack_table__free(&aggregate->stacks);
	hits__free(&aggregate->hits);
	timeline__free(&aggregate->timeline);
	vec_free(&aggregate->heap);
	vec_free(&aggregate->totals);
	vec_free(&aggregate->undivided);
	hashmap__free(&aggregate->thread_names);
	arena__free(&aggregate->arena);
	stack_quality__free(&aggregate->quality);
}

static u32 add_location(struct aggregate *aggregate, const struct location *location)
{
	if (aggregate->locations.count >= STACK_TABLE_LIMIT)
		out_of_memory();
	large_vec_make_room(&aggregate->locations, 1);
	vec_push(&aggregate->locations, *location);
	return (u32)aggregate->locations.count;
}

u32 aggregate__location(struct aggregate *aggregate, const struct location *location)
{
	struct location_index *index = &aggregate->location_index;
	const u32 hash = location_hash(location->key, location->key2);

	if (unlikely(aggregate->locations.count * 2 >= index->capacity))
		location_index__grow(index);
	for (size_t at = location_index__home(index, hash);; at = (at + 1) & (index->capacity - 1)) {
		struct location_entry *entry = &index->entries[at];

		if (!entry->number)
			*entry = (struct location_entry){ hash, add_location(aggregate, location) };
		if (entry->hash != hash)
			continue;

		const struct location *known = &aggregate->locations.items[entry->number - 1];

		if (likely(known->key == location->key && known->key2 == location->key2))
			return entry->number - 1;
	}
}

void aggregate__add_locations(struct aggregate *aggregate, const struct location *locations, size_t count, u32 *numbers)
{
	const struct location_index *index = &aggregate->location_index;

	for (size_t i = 0; i < count; i++) {
		const struct location *far = &locations[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)];
		const struct location *near = &locations[MIN(i + PREFETCH_DISTANCE, count - 1)];

		numbers[i] = aggregate__location(aggregate, &locations[i]);

		const u32 hash = location_hash(near->key, near->key2);
		const struct location_entry likeliest = index->entries[location_index__home(index, hash)];

		location_index__prefetch(index, far->key, far->key2);
		prefetch(&aggregate->locations
		                  .items[likeliest.hash == hash && likeliest.number ? likeliest.number - 1 : 0]);
	}
}

static bool is_better_name(const struct thread_name *challenger, const struct thread_name *holder)
{
	if (challenger->from_leader != holder->from_leader)
		return challenger->from_leader;
	if (challenger->time != holder->time)
		return challenger->time > holder->time;
	return strcmp(challenger->comm, holder->comm) < 0;
}

void aggregate__name_thread(struct aggregate *aggregate, u64 key, u64 id, const struct thread_name *name)
{
	union hashmap_value *slot = hashmap__slot(&aggregate->thread_names, key, id);

	if (!slot->pointer)
		slot->pointer = arena__memdup(&aggregate->arena, name, sizeof(*name));
	else if (is_better_name(name, slot->pointer))
		*(struct thread_name *)slot->pointer = *name;
}

static u32 renumber(const u32 *locations, u32 location)
{
	return locations[location & ~LOCATION_HIDDEN] | (location & LOCATION_HIDDEN);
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
		u32 location;

		if (ahead->parent && ahead->parent < i)
			stack_table__prefetch_child(&into->stacks, nodes[ahead->parent],
			                            renumber(locations, ahead->location));
		if (node->parent) {
			location = renumber(locations, node->location);
		} else {
			const struct interned *context = &from->contexts.values.items[node->location];

			location = interner__add(&into->contexts, context->bytes, context->size);
		}
		nodes[i] = stack_table__child(&into->stacks, nodes[node->parent], location);
	}
	for (size_t i = 1; i < count; i++)
		weight__add(&into->stacks.nodes.items[nodes[i]].self, from->stacks.nodes.items[i].self);
	timeline__merge(&into->timeline, &from->timeline, nodes);
}

void aggregate__forget_stacks(struct aggregate *aggregate)
{
	stack_table__free(&aggregate->stacks);
	stack_table__init(&aggregate->stacks);
	interner__free(&aggregate->contexts);
	timeline__free(&aggregate->timeline);
	aggregate->contexts = (struct interner){ 0 };
	aggregate->timeline = (struct timeline){ 0 };
}

void aggregate__merge(struct aggregate *into, const struct aggregate *from)
{
	auto_vec u32_vec numbers = { 0 };

	aggregate__merge_stacks(into, from, &numbers);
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
