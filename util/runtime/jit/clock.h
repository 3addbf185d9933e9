/* Converts CLOCK_MONOTONIC, which jitdumps use, into the clock of a recording's samples. */
#pragma once

#include "util/base/sort.h"
#include "util/base/vec.h"

struct jit_clock {
	int clockid;       /* -1 for perf's own */
	keyed_vec offsets; /* a monotonic time, and what to add from then on: clocks drift apart */
	bool is_estimate;
};

/* Call it before converting, and regularly after. `now` is a sample time that has passed. */
void jit_clock__update(struct jit_clock *clock, u64 now);
u64 jit_clock__convert(const struct jit_clock *clock, u64 monotonic);
void jit_clock__free(struct jit_clock *clock);
