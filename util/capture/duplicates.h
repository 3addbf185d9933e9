/*
 * A thread that begins while we attach may inherit all of the events, some or none, and the kernel does not say which.
 * It gets events of its own, so it and its descendants may have an event twice. This keeps the records of one of the
 * two.
 */
#pragma once

#include "util/event/evlist.h"

struct duplicate_filter {
	const struct evlist *evlist;
	size_t ring_count;
	struct hashmap chosen; /* (tid, ring and evsel) to the id that was heard first */
	int_vec exited, exited_before;
};

/* Whether a record of the `ring`-th CPU repeats one that the other event wrote. */
bool duplicate_filter__is_repeat(struct duplicate_filter *duplicates, size_t ring, const struct record *record);

/* Call it after reading all rings. */
void duplicate_filter__end_round(struct duplicate_filter *duplicates);
void duplicate_filter__free(struct duplicate_filter *duplicates);
