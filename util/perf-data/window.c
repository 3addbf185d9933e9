#include "util/perf-data/window.h"

#include <sys/mman.h>

#define MAPPED_CHUNK_SIZE (4 * MIB)
#define STREAM_CHUNK_SIZE (1 * MIB)

static void free_chunk(struct chunk *chunk)
{
	free(chunk->bytes);
	free(chunk);
}

static void unmap_chunk(struct chunk *chunk)
{
	munmap(chunk->bytes, chunk->size);
	free(chunk);
}

struct chunk *chunk__new(size_t size)
{
	struct chunk *chunk = xmalloc(sizeof(*chunk));

	*chunk = (struct chunk){ .bytes = xmalloc(size), .size = size, .references = 1, .release = free_chunk };
	return chunk;
}

void chunk__delete(struct chunk *chunk)
{
	if (chunk->held)
		*chunk->held -= chunk->size;
	chunk->release(chunk);
}

static void replace_chunk(struct window *window, struct chunk *chunk)
{
	struct chunk *left = window->chunk;

	if (left && window->held) {
		left->held = window->held;
		*left->held += left->size;
	}
	chunk__put(left);
	window->chunk = chunk;
}

static struct chunk *map_chunk(const struct window *window, u64 offset, size_t size)
{
	const u64 page_size = (u64)sysconf(_SC_PAGESIZE), first_page = offset / page_size * page_size;
	const bool reads_on = offset && !window->supply; /* at the start there is a header to look at first */
	struct chunk chunk = {
		.size = MIN(MAX(size + page_size, reads_on ? MAPPED_CHUNK_SIZE : 0), window->limit - first_page),
		.offset = first_page,
		.references = 1,
		.release = unmap_chunk,
	};

	chunk.bytes = mmap(NULL, chunk.size, window->writable ? PROT_READ | PROT_WRITE : PROT_READ,
	                   MAP_PRIVATE | MAP_POPULATE, window->fd, (off_t)first_page);
	return chunk.bytes == MAP_FAILED ? NULL : xmemdup(&chunk, sizeof(chunk));
}

static int map_next(struct window *window, size_t size, struct error *err)
{
	const u64 offset = window__offset(window);

	if (size > window->limit - offset)
		return 0;

	struct chunk *chunk = (window->supply ? window->supply(window->context, offset, size) : NULL)
	                              ?: map_chunk(window, offset, size);

	if (!chunk)
		return error__errno(err, "cannot map the recording");
	replace_chunk(window, chunk);
	window->at = chunk->bytes + (offset - chunk->offset);
	window->end = chunk->bytes + chunk->size;
	return 1;
}

/* The chunk grows with the data that really arrives, never to a size that the input merely claims. */
static void move_to_new_chunk(struct window *window)
{
	const size_t kept = window__available(window);
	struct chunk *chunk = chunk__new(MAX(2 * kept, STREAM_CHUNK_SIZE));

	chunk->offset = window__offset(window);
	if (kept)
		memcpy(chunk->bytes, window->at, kept);
	replace_chunk(window, chunk);
	window->at = chunk->bytes;
	window->end = chunk->bytes + kept;
}

int window__refill(struct window *window, size_t size, struct error *err)
{
	if (!window->read)
		return map_next(window, size, err);
	while (window__available(window) < size) {
		if (!window->chunk || window->end == window->chunk->bytes + window->chunk->size)
			move_to_new_chunk(window);

		const size_t room = (size_t)(window->chunk->bytes + window->chunk->size - window->end);
		const ssize_t got = window->read(window->context, window->end, room, err);

		if (got <= 0)
			return (int)got;
		window->end += got;
	}
	return 1;
}

int window__skip(struct window *window, u64 size, struct error *err)
{
	while (size) {
		const int status = window__need(window, 1, err);

		if (status <= 0)
			return status;

		const size_t step = MIN(size, window__available(window));

		window->at += step;
		size -= step;
	}
	return 1;
}

void window__close(struct window *window)
{
	chunk__put(window->chunk);
	*window = (struct window){ 0 };
}
