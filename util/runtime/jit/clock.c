#include "util/runtime/jit/clock.h"

#include "util/sys/sample-clock.h"

#define UPDATE_INTERVAL_NS NSEC_PER_SEC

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
	if (!sample_clock__offset(clock->clockid, &offset)) {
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
