/* perf sched stats: what the scheduler has counted while a command ran. */
#pragma once

#include "util/cmd/sched/schedstat.h"

struct stats_run {
	char *const *command; /* empty to wait for Ctrl-C */
	const string_vec *command_line;
	const char *output; /* NULL to store nothing */
	const int_vec *cpus;
	int status; /* the command's */
};

/* Turns the counters on for the time, if they are off. */
int stats_run__measure(struct stats_run *run, struct schedstat *counted, struct error *err);

/* The mean of all CPUs, and with `each_cpu` each one. `later`, if given, is set beside `stat`. */
void schedstat__format(const struct schedstat *stat, const struct schedstat *later, bool each_cpu, bool explains,
                       struct outbuf *out);
