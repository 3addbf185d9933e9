/* The reports of `perf script report` that are not another command's. Their text is that of upstream's scripts. */
#pragma once

#include "util/session/filter.h"

struct collapse_options {
	bool pids, tids, no_comms, marks_kernel, tidies_java, no_inlines;
};

/* A line for each stack, with its number of samples. */
int stacks__collapse(struct session *session, const struct filter_options *filter,
                     const struct collapse_options *options, struct outbuf *out, struct error *err);

struct syscall_count_options {
	bool failures, by_thread;
	const char *task; /* a name or an id; NULL for all */
	const char *(*error_name)(int code);
};

int syscalls__count(struct session *session, const struct filter_options *filter,
                    const struct syscall_count_options *options, struct outbuf *out, struct error *err);
