#include "util/profile/location-index.h"

#define FIRST_CAPACITY 256

void location_index__grow(struct location_index *index)
{
	struct location_index old = *index;

	index->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
	index->entries = table_alloc(index->capacity * sizeof(*index->entries));
	for (size_t i = 0; i < old.capacity; i++) {
		if (!old.entries[i].number)
			continue;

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
