#include "util/perf-data/mapper.h"

#include <sys/mman.h>

#include "util/base/workers.h"

/* The caller's, one that maps and one that unmaps. */
#define MOST_THREADS 3

struct mapper {
	struct workers *pool;
	struct file_part next;
	bool is_mapping;
};

static void map_or_unmap(UNUSED void *context, void *job, UNUSED int worker)
{
	struct file_part *part = job;

	if (part->bytes) {
		munmap(part->bytes, part->size);
		return;
	}

	u8 *bytes = mmap(NULL, part->size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, part->fd, (off_t)part->offset);

	part->bytes = bytes == MAP_FAILED ? NULL : bytes;
}

struct mapper *mapper__new(int threads)
{
	return xmemdup(&(struct mapper){ .pool = workers__new(MIN(threads, MOST_THREADS), map_or_unmap, NULL) },
	               sizeof(struct mapper));
}

static bool collect(struct mapper *mapper, bool wait)
{
	struct file_part *part = workers__collect(mapper->pool, wait);

	if (!part)
		return false;
	if (part == &mapper->next)
		mapper->is_mapping = false;
	else
		free(part);
	return true;
}

static void submit(struct mapper *mapper, struct file_part *part)
{
	workers__submit(mapper->pool, part);
	while (collect(mapper, workers__full(mapper->pool)))
		;
}

void mapper__ask(struct mapper *mapper, struct file_part part)
{
	mapper->next = part;
	mapper->is_mapping = true;
	submit(mapper, &mapper->next);
}

struct file_part mapper__take(struct mapper *mapper)
{
	while (mapper->is_mapping)
		collect(mapper, true);

	const struct file_part part = mapper->next;

	mapper->next = (struct file_part){ 0 };
	return part;
}

void mapper__unmap(struct mapper *mapper, struct file_part part)
{
	if (part.bytes)
		submit(mapper, xmemdup(&part, sizeof(part)));
}

void mapper__delete(struct mapper *mapper)
{
	if (!mapper)
		return;
	while (collect(mapper, true))
		;
	workers__delete(mapper->pool);
	free(mapper);
}
