#include "util/profile/hits.h"

#include "util/base/sort.h"
#include "util/profile/profile.h"

void hits__add(struct hits *hits, const struct hit *hit)
{
	union hashmap_value *place =
		hashmap__slot(&hits->places, (uintptr_t)hit->symbol, (u64)hit->series << 32 | hit->offset);

	if (place->number) {
		weight__add(&hits->all.items[place->number - 1].weight, hit->weight);
		return;
	}
	vec_push(&hits->all, *hit);
	place->number = hits->all.count;
}

static bool is_same_function(const struct hit *a, const struct hit *b)
{
	return a->symbol == b->symbol && a->series == b->series;
}

void hits__finish(struct hits *hits)
{
	const size_t count = hits->all.count;
	auto_free struct hit *unsorted = hits->all.items;
	auto_free struct keyed *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ (u64)unsorted[i].series << 32 | unsorted[i].offset, i };
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = (uintptr_t)unsorted[order[i].value].symbol;
	sort_keyed(order, count);
	hashmap__free(&hits->places);
	hits->all = (typeof(hits->all)){ 0 };
	vec_reserve(&hits->all, count);
	for (size_t i = 0; i < count; i++) {
		const struct hit *hit = &unsorted[order[i].value];

		if (!i || !is_same_function(hit, vec_last(&hits->all)))
			hashmap__slot(&hits->places, (uintptr_t)hit->symbol, hit->series)->number = i + 1;
		vec_push(&hits->all, *hit);
	}
}

void hits__free(struct hits *hits)
{
	hashmap__free(&hits->places);
	vec_free(&hits->all);
}

const struct hit *profile__hits(const struct profile *profile, u32 series, const struct symbol *symbol, size_t *count)
{
	const struct hits *hits = &profile->all.hits;
	const u64 place = hashmap__get(&hits->places, (uintptr_t)symbol, series).number;
	const struct hit *first = place ? &hits->all.items[place - 1] : NULL;

	for (*count = 0; first && place + *count <= hits->all.count && is_same_function(first, first + *count);)
		++*count;
	return first;
}

void profile__prefetch_hits(const struct profile *profile, u32 series, const struct symbol *symbol)
{
	if (profile->all.hits.places.count)
		prefetch(hashmap__home(&profile->all.hits.places, (uintptr_t)symbol, series));
}
