/*
 * Reads a process's threads at their samples without BPF. An inherited event can signal only one thread, so each thread
 * gets a copy of the event that signals it. That stops it, and the sample is taken here, in place of the kernel's.
 *
 * The copies count only in user mode, so the signal never interrupts a system call.
 */
#pragma once

#include "util/runtime/readings.h"

struct stopped_thread {
	pid_t tid;
	u64 sp, thread_pointer, first_stack_top;
	u32 copy_size; /* of the event */
};

/* On the tracing thread. It may give the sample a chain and a stack, which stay until its next call. */
typedef struct thread_reading *read_stopped_fn(void *context, const struct stopped_thread *thread,
                                               struct sample *sample);

enum stopper_reach {
	STOPPER_WRONG_TARGET,
	STOPPER_WRONG_EVENTS,
	STOPPER_REACHES_SOME, /* not the samples in the kernel, or not those of every event */
	STOPPER_REACHES_ALL,
};

enum stopper_reach stopper__reach(const struct runtime_host *host);

struct stopper *stopper__new(struct runtime_host *host, struct readings *readings, pid_t pid, read_stopped_fn *read,
                             void *context);

/* The signal must be one that is ignored by default. Fails with errno set. */
bool stopper__seize(struct stopper *self, int signal);
void stopper__let_go(struct stopper *self);

/* Whether a sample that was taken here stands in for this one of the kernel's. */
bool stopper__replaces(struct stopper *self, const struct evsel *evsel, pid_t tid, u64 time);
void stopper__delete(struct stopper *self);
