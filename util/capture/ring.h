/* The kernel's ring buffer of one CPU. */
#pragma once

#include "util/base/error.h"
#include "util/event/records.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL until it is mapped */
	const u8 *data;
	size_t size;
	int fd; /* the event that owns it; others write into it too */
	bool backward;
	u64 last_head;        /* of a backward ring: where the records that were read already begin */
	bool was_nearly_full; /* so that a record may not have fitted */
};

/* A backward ring is a flight recorder: the kernel overwrites its oldest records. Fails with errno set. */
int ring__map(struct ring *ring, int fd, size_t size, bool backward);
void ring__unmap(struct ring *ring);

static inline u64 ring__head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

typedef void ring_reader_fn(void *context, const struct record *record);

/* Passes on each new record, oldest first, and frees its space. The record is valid only during the call. */
void ring__drain(struct ring *ring, ring_reader_fn *read, void *context);

/* Its two steps for a forward ring, by positions. The first returns `until`. */
u64 ring__read(const struct ring *ring, u64 from, u64 until, ring_reader_fn *read, void *context);
void ring__release(struct ring *ring, u64 position);

/* Whether a forward ring may be dropping records. */
bool ring__is_nearly_full(const struct ring *ring);

/* The value of -m: pages or a size, rounded up to a power of two. */
int parse_ring_size(const char *value, size_t *size, struct error *err);
