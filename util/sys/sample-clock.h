/* Relates the clock of samples to the clocks that a program can read. */
#pragma once

#include "util/base/base.h"

/* What to add to CLOCK_MONOTONIC now. `clockid` is -1 for perf's own clock, which takes the right to open events. */
bool sample_clock__offset(int clockid, u64 *offset);

/* The latest time of day that a sample time of this boot can stand for. It is later for one of an earlier boot. */
u64 sample_clock__latest_time_of_day(int clockid, u64 time);
