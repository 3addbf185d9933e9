/* For runtimes that name their own code in a perf map, if the environment tells them to. */
#pragma once

#include "util/runtime/runtime.h"

struct perf_map_switch {
	const char *name;
	const char *const *settings; /* NAME=VALUE, up to a NULL. A value is added to any that is there */
	const char *const *by_hand;  /* text in the command or the environment which shows that the user sees to it */
	const char *advice;          /* for a process that perf did not start */

	/* Patterns for the files that it then leaves, with PID for its pid. Relative ones are in its folder. */
	const char *const *litter;
	const char *const *with_log; /* text in its command which shows that the user wants those. May be NULL */
};

void *perf_maps__start(const struct perf_map_switch *about, struct runtime_host *host, char *const *command,
                       bool is_expected);

/* The other calls of struct runtime. */
void perf_maps__stop(void *state);
void *perf_maps__attach(void *state, pid_t pid, const struct runtime_binary *binary);
