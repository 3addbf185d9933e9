/*
 * An ordinary user's rings hold stack copies for some 60 ms, and on a busy machine perf waits longer than that for a
 * CPU. So the event is opened twice, at the same rate. One takes whole samples with copies, into a ring of its own. The
 * other takes them without, and those stand in wherever that ring was full.
 */
#pragma once

#include "util/capture/ring.h"
#include "util/event/evlist.h"

/* The half with the copies. The other is evsel__without_copies(). */
struct evsel evsel__only_samples(const struct evsel *evsel, size_t ring_size);

struct ring_reader {
	struct ring *ring;
	ring_reader_fn *read;
	void *context;
};

/* Drains one CPU's two rings. */
void drain_with_stand_ins(const struct evlist *evlist, struct ring_reader copies, struct ring_reader others);
