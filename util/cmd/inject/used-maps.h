/* --mmap2-buildids: a file's mapping is left out until a sample needs it. */
#pragma once

#include "util/session/session.h"

/* A zeroed one is empty. */
struct used_maps {
	struct hashmap models;  /* by DSO and is_data: a record that maps it */
	struct hashmap written; /* by pid: the struct maps that a reader has */
};

/* Takes the record at `start` back from `out` if it can wait. `map` is what it made, or NULL. */
void used_maps__hold(struct used_maps *used, const struct event *event, const struct map *map, struct outbuf *out,
                     size_t start);

/* Appends the records that these addresses still need. `at` gives their time. */
void used_maps__need(struct used_maps *used, const struct event *event, const struct sample *at,
                     const unaligned_u64 *addresses, size_t count, struct outbuf *out);
void used_maps__need_for_sample(struct used_maps *used, const struct event *event, const struct sample *sample,
                                struct outbuf *out);

/* At a fork or an exec. */
void used_maps__forget(struct used_maps *used, u32 pid);
void used_maps__free(struct used_maps *used);
