#include "util/perf-data/window.h"

#include <sys/mman.h>

#define MAPPED_CHUNK_SIZE (4 * MIB)
#define STREAM_CHUNK_SIZE (1 * MIB)

/* A chunk that is mapped ahead repeats this much of the last, so that it holds the record that straddles them. */
#define OVERLAP (64 * KIB)

struct chunk *chunk__new(size_t size)
{
	struct chunk *chunk = xmalloc(sizeof(*chunk));

	*chunk = (struct chunk){ .bytes = xmalloc(size), .size = size, .references = 1 };
	return chunk;
}

void chunk__delete(struct chunk *chunk)
{
	if (chunk->held)
		*chunk->held -= chunk->size;
	if (chunk->mapper)
		mapper__unmap(chunk->mapper, (struct file_part){ .bytes = chunk->bytes, .size = chunk->size });
	else if (chunk->mapped)
		munmap(chunk->bytes, chunk->size);
	else
		free(chunk->bytes);
	free(chunk);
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

static struct file_part part_at(const struct window *window, u64 offset, size_t size)
{
	const u64 page_size = (u64)sysconf(_SC_PAGESIZE), first_page = offset / page_size * page_size;

	return (struct file_part){ window->fd, first_page,
		                   MIN(MAX(size + page_size, MAPPED_CHUNK_SIZE), window->limit - first_page), NULL };
}

static int map_next(struct window *window, size_t size, struct error *err)
{
	const u64 offset = window__offset(window);

	if (size > window->limit - offset)
		return 0;

	struct file_part part = window->mapper ? mapper__take(window->mapper) : (struct file_part){ 0 };

	if (!part.bytes || offset < part.offset || offset + size > part.offset + part.size) {
		mapper__unmap(window->mapper, part);
		part = part_at(window, offset, size);
		part.bytes = mmap(NULL, part.size, window->writable ? PROT_READ | PROT_WRITE : PROT_READ,
		                  MAP_PRIVATE | MAP_POPULATE, part.fd, (off_t)part.offset);
	}
	if (part.bytes == MAP_FAILED)
		return error__errno(err, "cannot map the recording");
	if (window->mapper && part.offset + part.size < window->limit)
		mapper__ask(window->mapper, part_at(window, part.offset + part.size - OVERLAP, 0));

	const struct chunk chunk = { .bytes = part.bytes,
		                     .size = part.size,
		                     .offset = part.offset,
		                     .references = 1,
		                     .mapped = true,
		                     .mapper = window->mapper };

	replace_chunk(window, xmemdup(&chunk, sizeof(chunk)));
	window->at = part.bytes + (offset - part.offset);
	window->end = part.bytes + part.size;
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
	if (window->mapper)
		mapper__unmap(window->mapper, mapper__take(window->mapper));
	chunk__put(window->chunk);
	*window = (struct window){ 0 };
}
