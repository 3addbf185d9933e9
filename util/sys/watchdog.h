/* Probes, tracers and files outlive the process that made them. A watchdog takes them back if that is killed. */
#pragma once

#include <sys/types.h>

#include "util/base/error.h"

/* A zeroed one is not running. */
struct watchdog {
	pid_t pid;
	int alive_fd;
};

/* `undo` runs in a child, on the memory as it is now. It is tried again for a while if it fails. Call this before
 * starting a thread. */
int watchdog__start(struct watchdog *watchdog, int (*undo)(void *context, struct error *err), void *context,
                    struct error *err);
void watchdog__dismiss(struct watchdog *watchdog);
