/* A place in TMPDIR for a recording that a command reads back at once. It goes even if perf is killed. */
#pragma once

#include "util/sys/watchdog.h"

struct private_recording {
	char *folder, *path;
	struct watchdog watchdog;
};

/* Call it before starting a thread. An error ends in `other_way`, which needs no such place. */
int private_recording__init(struct private_recording *self, const char *command, const char *other_way,
                            struct error *err);

/* A recording that the caller has not removed stays. */
void private_recording__free(struct private_recording *self);
