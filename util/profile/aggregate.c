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
	number_index__free(&aggregate->location_index);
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

u32 aggregate__append_location(struct aggregate *aggregate, const struct location *location)
{
	if (aggregate->locations.count >= MOST_LOCATIONS)
		out_of_memory();
	large_vec_make_room(&aggregate->locations, 1);
	vec_push(&aggregate->locations, *location);
	return (u32)aggregate->locations.count - 1;
}

static inline bool has_keys(const void *locations, u32 number, const void *location)
{
	const struct location *known = (const struct location *)locations + number, *wanted = location;

	return known->key == wanted->key && known->key2 == wanted->key2;
}

static inline struct number_entry *probe(const struct aggregate *aggregate, const struct location *location, u32 hash)
{
	return number_index__probe(&aggregate->location_index, hash, has_keys, aggregate->locations.items, location);
}

u32 aggregate__location(struct aggregate *aggregate, const struct location *location)
{
	const u32 hash = location__hash(location);

	number_index__make_room(&aggregate->location_index, aggregate->locations.count);

	struct number_entry *entry = probe(aggregate, location, hash);

	if (!entry->number)
		*entry = (struct number_entry){ hash, aggregate__append_location(aggregate, location) + 1 };
	return entry->number - 1;
}

/* The index must not be empty. */
static inline void prefetch_ahead(const struct aggregate *aggregate, const struct location *locations, size_t left)
{
	const struct number_index *index = &aggregate->location_index;
	const struct location *far = &locations[MIN((size_t)2 * PREFETCH_DISTANCE, left - 1)];
	const struct location *near = &locations[MIN((size_t)PREFETCH_DISTANCE, left - 1)];
	const u32 hash = location__hash(near);
	const struct number_entry likeliest = index->entries[number_index__home(index, hash)];

	number_index__prefetch(index, location__hash(far));
	prefetch(&aggregate->locations.items[(likeliest.number - !!likeliest.number) & -(u32)(likeliest.hash == hash)]);
}

void aggregate__add_locations(struct aggregate *aggregate, const struct location *locations, size_t count, u32 *numbers)
{
	for (size_t i = 0; i < count; i++) {
		numbers[i] = aggregate__location(aggregate, &locations[i]);
		prefetch_ahead(aggregate, locations + i, count - i);
	}
}

void aggregate__find_locations(const struct aggregate *aggregate, const struct location *locations, size_t count,
                               u32 *numbers)
{
	for (size_t i = 0; i < count; i++) {
		numbers[i] = NO_LOCATION;
		if (!aggregate->location_index.capacity)
			continue;
		prefetch_ahead(aggregate, locations + i, count - i);
		numbers[i] = probe(aggregate, &locations[i], location__hash(&locations[i]))->number - 1;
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

void aggregate__forget_stacks(struct aggregate *aggregate)
{
	stack_table__free(&aggregate->stacks);
	stack_table__init(&aggregate->stacks);
	interner__free(&aggregate->contexts);
	timeline__free(&aggregate->timeline);
	aggregate->contexts = (struct interner){ 0 };
	aggregate->timeline = (struct timeline){ 0 };
}
