/*
 * A thread that begins while we attach may inherit all of the events, some or none, and the kernel does not say which.
 * It gets events of its own, so it and its descendants may have an event twice. This keeps the records of one twin.
 */
#pragma once

#include "util/event/evlist.h"

struct twins {
	const struct evlist *evlist;
	size_t ring_count;
	struct hashmap chosen; /* (tid, ring and evsel) to the id of the twin that was heard first */
	int_vec exited, exited_before;
};

/* Whether a record of the `ring`-th CPU repeats one that the other twin wrote. */
bool twins__is_repeat(struct twins *twins, size_t ring, const struct record *record);

/* Call it after reading all rings. */
void twins__end_round(struct twins *twins);
void twins__free(struct twins *twins);
