#include "util/profile/location-index.h"

#define FIRST_CAPACITY 256
#define LARGE_CAPACITY (1 << 18)

void location_index__grow(struct location_index *index)
{
	struct location_index old = *index;
	size_t count = 0;

	/* A branch on whether an entry is free could not be predicted. */
	for (size_t i = 0; i < old.capacity; i++) {
		const struct location_entry entry = old.entries[i];

		old.entries[count] = entry;
		count += entry.number != 0;
	}
	index->capacity = old.capacity ? old.capacity * (old.capacity < LARGE_CAPACITY ? 4 : 2) : FIRST_CAPACITY;
	index->entries = table_alloc(index->capacity * sizeof(*index->entries));
	for (size_t i = 0; i < count; i++) {
		size_t at = location_index__home(index, old.entries[i].hash);

		while (index->entries[at].number)
			at = (at + 1) & (index->capacity - 1);
		index->entries[at] = old.entries[i];
	}
	location_index__free(&old);
}

void location_index__free(struct location_index *index)
{
	table_free(index->entries, index->capacity * sizeof(*index->entries));
	*index = (struct location_index){ 0 };
}
