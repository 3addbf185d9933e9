/* Turns the hits of the heap's breakpoints into samples. Workers do this, side by side. */
#pragma once

#include "util/event/heap.h"
#include "util/session/session.h"

/* Whether the library made it. */
bool heap_hit__is_genuine(const struct sample *hit);

/* All that is known of the block. For a free that is its address. */
struct heap_block heap_hit__block(const struct sample *hit);

/*
 * Completes the record at `start`, the last in `out`, which was made from the hit as from any sample. It gets its block
 * and its period, and loses the frames of `library`, so that its leaf is the function that allocated.
 */
void heap_hit__complete(const struct event *event, const struct sample *hit, const char *library, struct outbuf *out,
                        size_t start);
