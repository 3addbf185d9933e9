/* Events that are open for counting on a target. */
#pragma once

#include <sys/resource.h>

#include "util/capture/target.h"
#include "util/cmd/stat/counts.h"

/* How long a task was on one CPU of a hybrid machine. */
struct core_clock {
	int fd, cpu;
	u32 thread;
};

struct counters {
	/* The caller sets these. */
	struct evlist *evlist;
	const struct target *target;
	bool per_thread;
	bool start_on_exec;

	struct counts counts;
	VEC(struct core_clock) core_clocks;
	int_vec guard_fds;   /* see capture/uprobes.h */
	string_vec refusals; /* by evsel index: why it is not supported, or NULL */
	u64 counted_ns;      /* for how long counting has been on, as of the last read */
	u64 last_look_ns;
	bool enabled;
	struct rlimit file_limit;
};

/* An event that the machine lacks is no error, but unsupported. Close them even on failure. */
int counters__open(struct counters *counters, struct error *err);
void counters__close(struct counters *counters);

/* Stopping brings the counts up to date. `ended_command` is NULL unless the target is a command that has ended. */
void counters__start(struct counters *counters);
void counters__stop(struct counters *counters, const struct cpu_times *ended_command);
void counters__read(struct counters *counters);
