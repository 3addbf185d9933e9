/*
 * The kernel reserves a copy's full size in the ring, so a flood of events with copies would crowd out samples. An
 * event whose rate has no bound is therefore opened twice. One takes the samples, without copies. The other takes only
 * copies, into a ring of its own that may overflow. A sample whose copy is lost still has its frame-pointer chain.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/capture/ring.h"
#include "util/event/sample.h"

struct stack_copies {
	struct ring ring;
	u64 position, head; /* of the next copy to look at, and of the end as last seen */
	u8 *joined;         /* for a record that wraps round the ring's end */
};

/* The two halves of the event, to open in this order: the kernel serves the later one first. */
struct evsel evsel__without_copies(const struct evsel *evsel);
struct evsel evsel__only_copies(const struct evsel *evsel, size_t ring_size);

/* Empty when there is none. Ask in the order of the samples' ring; the bytes are valid until the next call. */
struct cursor stack_copies__find(struct stack_copies *copies, const struct sample *sample);

/* Frees the room of the copies that were passed, and of all before the position `up_to`. */
void stack_copies__release(struct stack_copies *copies, u64 up_to);
