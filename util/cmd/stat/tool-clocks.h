/* The clocks behind duration_time, user_time and system_time. */
#pragma once

#include "util/cmd/stat/counts.h"

struct cpu_times {
	u64 user_ns, system_ns;
};

/* Of the children that have been waited for. */
struct cpu_times children_cpu_times(void);

struct tool_clocks {
	u64 now_ns;
	u64 counted_ns;                        /* since the last look; zero when counting was off */
	bool whole_processes;                  /* a slot's thread stands for its process and that one's children */
	const struct cpu_times *ended_command; /* or NULL */
};

/* Looks at the clock of each slot, and adds what has passed on it if counting was on. */
void tool_clocks__update(const struct tool_clocks *clocks, const struct counts *counts, struct counter *counter);
