/*
 * A thread that traces threads of one process, and passes on their signals and stops. When it ends, as when perf is
 * killed, the kernel lets them run on.
 */
#pragma once

#include <sys/types.h>

#include "util/base/vec.h"

/* Each is optional, and called on the tracing thread. */
struct ptracer_calls {
	void (*thread_began)(void *context, pid_t tid);
	void (*thread_ended)(void *context, pid_t tid);

	/* The thread is stopped. Returns true if it is not to get the signal. */
	bool (*takes_signal)(void *context, pid_t tid, int signal);

	/* A thread is about to end. The process keeps its memory until this returns. */
	void (*exiting)(void *context);
};

enum ptracer_follows {
	FOLLOW_NEW_THREADS = 1,
	FOLLOW_EXECS = 2, /* otherwise it stops at one */
};

/* With `tids` NULL, it takes all threads. Fails with errno set. */
struct ptracer *ptracer__new(pid_t pid, const int_vec *tids, enum ptracer_follows follows,
                             const struct ptracer_calls *calls, void *context);
void ptracer__delete(struct ptracer *self);
