/* The recorder's side of heap-protocol.h: puts the library into the command, and paces it. */
#pragma once

#include "util/capture/capture.h"
#include "util/capture/heap-protocol.h"

struct heap_preload {
	char *library;              /* its path */
	string_vec environment;     /* for the command; ends with NULL */
	struct heap_pacing *pacing; /* NULL where the kernel has no shared memory */
	u64 sent[HEAP_RINGS];       /* when the drain began */
};

/* Fails for a program whose allocations the library would not see. `interval` is bytes, or zero for the default. */
int heap_preload__init(struct heap_preload *preload, const char *program, u64 interval, struct error *err);
void heap_preload__free(struct heap_preload *preload);

/* Around each drain, and once before the command starts. Unless `paces`, the programs never wait for the next. */
void heap_preload__begin_drain(struct heap_preload *preload, const struct capture *capture);
void heap_preload__end_drain(struct heap_preload *preload, const struct capture *capture, bool paces);

/* Appends the two breakpoints, with all that tells them from other events. */
void evlist__add_heap_events(struct evlist *evlist, bool copies_stacks);
