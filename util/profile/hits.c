#include "util/profile/hits.h"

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

static int compare_functions(const struct hit *a, const struct hit *b)
{
	return a->symbol != b->symbol ? COMPARE((uintptr_t)a->symbol, (uintptr_t)b->symbol)
	                              : COMPARE(a->series, b->series);
}

static int compare_hits(const void *a, const void *b)
{
	const struct hit *left = a, *right = b;
	const int order = compare_functions(left, right);

	return order ? order : COMPARE(left->offset, right->offset);
}

void hits__finish(struct hits *hits)
{
	hashmap__free(&hits->places);
	vec_sort(&hits->all, compare_hits);
}

void hits__free(struct hits *hits)
{
	hashmap__free(&hits->places);
	vec_free(&hits->all);
}

const struct hit *profile__hits(const struct profile *profile, u32 series, const struct symbol *symbol, size_t *count)
{
	const struct hit wanted = { .symbol = symbol, .series = series }, *all = profile->all.hits.all.items;
	const size_t size = profile->all.hits.all.count;
	size_t first = 0;

	for (size_t end = size; first < end;) {
		const size_t middle = first + (end - first) / 2;

		if (compare_functions(&all[middle], &wanted) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	for (*count = 0; first + *count < size && !compare_functions(&all[first + *count], &wanted);)
		++*count;
	return *count ? &all[first] : NULL;
}
