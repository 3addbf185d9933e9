#include "util/sys/sample-clock.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#define TRIES 3

/* NTP makes a clock run at most one part in this many faster or slower. */
#define DRIFT_DIVISOR 2000

/* How long after perf's clock CLOCK_MONOTONIC may have begun. */
#define BOOT_SLACK_NS (2 * NSEC_PER_SEC)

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

bool sample_clock__offset(int clockid, u64 *offset)
{
	if (clockid < 0)
		return measure_perf_clock(offset);
	*offset = clock_ns(clockid) - clock_ns(CLOCK_MONOTONIC);
	return true;
}

u64 sample_clock__latest_time_of_day(int clockid, u64 time)
{
	u64 offset = -(clock_ns(CLOCK_MONOTONIC) / DRIFT_DIVISOR + BOOT_SLACK_NS);

	sample_clock__offset(clockid, &offset);

	const u64 age = (u64)MAX((s64)(clock_ns(CLOCK_MONOTONIC) + offset - time), 0);

	return clock_ns(CLOCK_REALTIME) - age + age / DRIFT_DIVISOR + NSEC_PER_MSEC;
}
