#include "util/runtime/jit/clock.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "util/event/records.h"
#include "util/runtime/jit/file.h"

#define UPDATE_INTERVAL_NS NSEC_PER_SEC
#define TRIES 3

/* The time in the newest record of a ring that has not wrapped. It is each record's last field. */
static u64 newest_time(const struct perf_event_mmap_page *ring, size_t page)
{
	const u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	return head && head <= page ? load_u64((const u8 *)ring + page + head - sizeof(u64)) : 0;
}

/* No call reads perf's own clock, but the record of a mapping is stamped with it. */
static bool measure_perf_clock(u64 *offset)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER1,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap_data = 1,
		.sample_id_all = 1,
	};
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	auto_close const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring = fd < 0 ? MAP_FAILED : mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	u64 shortest = UINT64_MAX;

	if (ring == MAP_FAILED)
		return false;
	for (int i = 0; i < TRIES; i++) {
		const u64 earlier = newest_time(ring, page), before = clock_ns(CLOCK_MONOTONIC);
		void *probe = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		const u64 took = clock_ns(CLOCK_MONOTONIC) - before, stamp = newest_time(ring, page);

		if (probe != MAP_FAILED)
			munmap(probe, page);
		if (stamp > earlier && took < shortest) {
			shortest = took;
			*offset = stamp - (before + took / 2);
		}
	}
	munmap(ring, 2 * page);
	return shortest != UINT64_MAX;
}

void jit_clock__update(struct jit_clock *clock, u64 now)
{
	const u64 monotonic = clock_ns(CLOCK_MONOTONIC);
	struct keyed *last = clock->offsets.count ? vec_last(&clock->offsets) : NULL;
	u64 offset = 0;

	if (clock->clockid == CLOCK_MONOTONIC)
		return;

	/* Without a measurement, the record that was freshest when we saw it gives the best bound. */
	if (last && clock->is_estimate && (s64)(now - monotonic - last->value) > 0)
		last->value = now - monotonic;
	if (last && (clock->is_estimate || monotonic - last->key < UPDATE_INTERVAL_NS))
		return;
	if (clock->clockid >= 0) {
		offset = clock_ns(clock->clockid) - clock_ns(CLOCK_MONOTONIC);
	} else if (!measure_perf_clock(&offset)) {
		clock->is_estimate = !last;
		offset = last ? last->value : now - monotonic;
	}
	vec_push(&clock->offsets, (struct keyed){ monotonic, offset });
}

u64 jit_clock__convert(const struct jit_clock *clock, u64 monotonic)
{
	size_t low = 0;

	if (!clock->offsets.count)
		return monotonic;
	for (size_t high = clock->offsets.count; high - low > 1;) {
		const size_t middle = (low + high) / 2;

		if (clock->offsets.items[middle].key <= monotonic)
			low = middle;
		else
			high = middle;
	}
	return (u64)MAX((s64)(monotonic + clock->offsets.items[low].value), 1);
}

void jit_clock__free(struct jit_clock *clock)
{
	vec_free(&clock->offsets);
}
