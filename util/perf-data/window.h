/*
 * A moving window on a file or a stream. Its bytes live in reference-counted chunks, so a record can stay in use,
 * uncopied, after the window has moved on. Only one thread at a time may count references.
 */
#pragma once

#include "util/base/error.h"

struct chunk {
	u8 *bytes;
	size_t size;
	u64 offset; /* of bytes[0] in the file or stream */
	u32 references;
	void (*release)(struct chunk *chunk); /* once it has no references */
	void *owner;                          /* for that */
	u64 *held;                            /* of its window, once that has moved on */
	u64 last_batch;                       /* for the session, which takes one reference for each batch */
};

/* On the heap, with one reference. */
struct chunk *chunk__new(size_t size);
void chunk__delete(struct chunk *chunk);

static inline struct chunk *chunk__get(struct chunk *chunk)
{
	chunk->references++;
	return chunk;
}

static inline void chunk__put(struct chunk *chunk)
{
	if (chunk && !--chunk->references)
		chunk__delete(chunk);
}

/* Returns the bytes read, 0 when there are no more for now, or -1. */
typedef ssize_t window_read_fn(void *context, void *buffer, size_t room, struct error *err);

/* A chunk that holds these bytes of the file, with a reference for the window; or NULL, and the window maps them. */
typedef struct chunk *window_supply_fn(void *context, u64 offset, size_t size);

struct window {
	struct chunk *chunk;
	u8 *at, *end;
	u64 *held; /* optional: counts the bytes of earlier chunks that are still in use, and must outlive them */

	/* Either a range of a file to map... */
	int fd;
	u64 start, limit;
	bool writable;
	window_supply_fn *supply; /* optional */

	/* ...or a stream. */
	window_read_fn *read;
	void *context; /* of `supply` or `read` */
};

static inline size_t window__available(const struct window *window)
{
	return (size_t)(window->end - window->at);
}

static inline u64 window__offset(const struct window *window)
{
	return window->chunk ? window->chunk->offset + (u64)(window->at - window->chunk->bytes) : window->start;
}

int window__refill(struct window *window, size_t size, struct error *err);

/* Makes `size` contiguous bytes available at `at`. Returns 1, 0 when the input ends first, or -1. */
static inline int window__need(struct window *window, size_t size, struct error *err)
{
	return likely(window__available(window) >= size) ? 1 : window__refill(window, size, err);
}

#define READ_AHEAD 4096

/* The processor's own prefetching stops at each page. */
static inline void window__prefetch(const u8 *at)
{
	prefetch(at + READ_AHEAD);
	prefetch(at + READ_AHEAD + 64);
}

/* Past bytes that are available. */
static inline void window__advance(struct window *window, size_t size)
{
	window->at += size;
	window__prefetch(window->at);
}

/* Returns as window__need() does. */
int window__skip(struct window *window, u64 size, struct error *err);
void window__close(struct window *window);
