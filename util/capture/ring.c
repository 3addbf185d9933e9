#include "util/capture/ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "util/base/text.h"

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int parse_ring_size(const char *value, size_t *size, struct error *err)
{
	const u64 page = page_size();
	u64 wanted;

	if (parse_u64(value, &wanted))
		wanted = MIN(wanted, GIB) * page;
	else if (!parse_size(value, &wanted))
		wanted = 0;
	if (!wanted || wanted > 2 * GIB)
		return error__set(err, "-m expects a number of pages or a size up to 2G, such as 256 or 8M, not '%s'.",
		                  value);
	for (*size = page; *size < wanted;)
		*size *= 2;
	return 0;
}

int ring__map(struct ring *ring, int fd, size_t size, bool backward)
{
	u8 *base = mmap(NULL, page_size() + size, backward ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return -1;
	*ring = (struct ring){
		.control = (void *)base, .data = base + page_size(), .size = size, .fd = fd, .backward = backward
	};
	return 0;
}

void ring__unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, page_size() + ring->size);
	ring->control = NULL;
}

/* A header never wraps, because records are multiples of eight bytes. */
static const struct record *header_at(const struct ring *ring, u64 position)
{
	return (const struct record *)(ring->data + (position & (ring->size - 1)));
}

static void read_at(const struct ring *ring, u64 position, ring_reader_fn *read, void *context)
{
	const struct record *record = header_at(ring, position);
	const size_t before_end = ring->size - (position & (ring->size - 1));

	if (likely(record->size <= before_end)) {
		read(context, record);
		return;
	}

	auto_free u8 *joined = xmalloc(record->size);

	memcpy(mempcpy(joined, record, before_end), ring->data, record->size - before_end);
	read(context, (const struct record *)joined);
}

u64 ring__read(const struct ring *ring, u64 from, u64 until, ring_reader_fn *read, void *context)
{
	for (u64 at = from; at < until && header_at(ring, at)->size; at += header_at(ring, at)->size)
		read_at(ring, at, read, context);
	return until;
}

/* The newest record is at the head, and the oldest may be partly overwritten. */
static void read_backward(struct ring *ring, ring_reader_fn *read, void *context)
{
	auto_vec u64_vec positions = { 0 };

	ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);

	const u64 head = ring__head(ring), available = MIN(ring->last_head - head, (u64)ring->size);

	for (u64 used = 0, size; used < available; used += size) {
		size = header_at(ring, head + used)->size;
		if (!size || used + size > available)
			break;
		vec_push(&positions, head + used);
	}
	while (positions.count)
		read_at(ring, positions.items[--positions.count], read, context);
	ring->last_head = head;
	ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
}

bool ring__is_nearly_full(const struct ring *ring)
{
	return ring->control && ring__head(ring) - ring->control->data_tail + RECORD_MAX_SIZE >= ring->size;
}

void ring__release(struct ring *ring, u64 position)
{
	ring->was_nearly_full |= ring__is_nearly_full(ring);
	__atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}

static void drain_forward(struct ring *ring, ring_reader_fn *read, void *context)
{
	ring__release(ring, ring__read(ring, ring->control->data_tail, ring__head(ring), read, context));
}

void ring__drain(struct ring *ring, ring_reader_fn *read, void *context)
{
	if (ring->control)
		(ring->backward ? read_backward : drain_forward)(ring, read, context);
}
