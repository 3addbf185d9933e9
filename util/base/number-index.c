#include "util/base/number-index.h"

#define FIRST_CAPACITY 16
#define LARGE_CAPACITY (1 << 18)

void number_index__grow(struct number_index *index)
{
	struct number_index old = *index;
	size_t count = 0;

	/* A branch on whether an entry is free could not be predicted. */
	for (size_t i = 0; i < old.capacity; i++) {
		const struct number_entry entry = old.entries[i];

		old.entries[count] = entry;
		count += entry.number != 0;
	}
	index->capacity = old.capacity ? old.capacity * (old.capacity < LARGE_CAPACITY ? 4 : 2) : FIRST_CAPACITY;
	index->entries = table_alloc(index->capacity * sizeof(*index->entries));
	for (size_t i = 0; i < count; i++) {
		size_t at = number_index__home(index, old.entries[i].hash);

		while (index->entries[at].number)
			at = number_index__next(index, at);
		index->entries[at] = old.entries[i];
	}
	number_index__free(&old);
}

void number_index__free(struct number_index *index)
{
	table_free(index->entries, index->capacity * sizeof(*index->entries));
	*index = (struct number_index){ 0 };
}
