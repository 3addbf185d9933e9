/* Raw counts, as the kernel or a recording gives them: for each event, a reading for each CPU or thread. */
#pragma once

#include <sys/types.h>

#include "util/event/evlist.h"

#define COMM_SIZE 16

/* Since the start. A counter is enabled but not running while others have the PMU. */
struct reading {
	u64 value, enabled_ns, running_ns;
	u64 elsewhere_ns; /* the part of enabled_ns that a task spent on other kinds of core; zero if unknown */
};

struct slot {
	int cpu;     /* -1 for any */
	u32 thread;  /* an index into counts.threads */
	int fd;      /* -1 when it is not open */
	bool muted;  /* another CPU of the package gives the same count */
	u64 mark_ns; /* of a tool event: its clock when it was last looked at */
	struct reading now, before;
};

struct counter {
	struct evsel *evsel;
	VEC(struct slot) slots;
	bool unsupported;
};

struct counted_thread {
	pid_t tid; /* -1 for whatever runs on a CPU */
	char comm[COMM_SIZE];
};

struct counts {
	VEC(struct counter) counters; /* by evsel index */
	VEC(struct counted_thread) threads;
	int_vec cpus; /* empty when tasks are counted */
};

/* A counter without slots for each event. */
void counts__init(struct counts *counts, const struct evlist *evlist);
void counts__free(struct counts *counts);

struct slot *counter__add_slot(struct counter *counter, int cpu, u32 thread);

/* Starts the next interval. */
void counts__advance(struct counts *counts);

/* Whether both count in the same cgroup and the same modes of the CPU. */
bool evsels__share_scope(const struct evsel *a, const struct evsel *b);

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
