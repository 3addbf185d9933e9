/* Events opened on a target, and the rings that they write to: one for each CPU, or two with a flight recorder. */
#pragma once

#include "util/capture/duplicates.h"
#include "util/capture/stack-copies.h"
#include "util/capture/target.h"

struct open_event {
	int fd;
	const struct evsel *evsel;
	u64 id;
	int cpu;
	pid_t tid;
	bool has_stand_in; /* it is the half with the copies */
};

struct cpu_rings {
	int cpu;
	struct ring forward, backward;
	struct stack_copies copies;
	u64 copies_before; /* the head of that ring when the last drain began */

	/* Any event of the forward ring can be polled for it, until its task and all that task's children have gone. */
	int_vec fds;
	size_t first_alive;
};

struct capture {
	struct evlist *evlist;
	const struct target *target;
	const struct evsel *tracker; /* the dummy that follows tasks and maps on every CPU, if there is one */
	size_t ring_size, copy_ring_size;
	VEC(struct open_event) events;
	int_vec copy_fds;
	struct cpu_rings *draining;
	VEC(struct cpu_rings) cpus;
	int_vec cgroup_fds; /* by evsel index */
	int_vec anchor_fds;
	bool has_duplicates, has_stand_ins;
	bool leaves_signals; /* to another thread: they do not end capture__wait() */
	struct duplicate_filter duplicates;
	unsigned long last_request; /* to enable or disable; the next waits repeat it */
	int repeats_left;
	u64 wakeups; /* the waits that a ring has ended */
};

/* Halves `wanted` until `count` such rings are a fair default on a machine with that much memory. */
size_t affordable_ring(size_t wanted, size_t count, u64 memory);

/* The largest ring, a power of two, that the lock limit allows for each of `count` rings, each beside one of `other`.
 */
size_t largest_ring(size_t count, size_t other);

/* Gives the events their ids. Rings shrink below `ring_size` if they have to and `may_shrink` is set. */
int capture__open(struct capture *capture, struct evlist *evlist, const struct target *target, size_t ring_size,
                  size_t copy_ring_size, bool may_shrink, struct error *err);
void capture__close(struct capture *capture);

/* These leave the tracker and the frees of --heap alone, or with `tracker_only` act on nothing else. */
void capture__enable(struct capture *capture, bool tracker_only);
void capture__disable(struct capture *capture);

/*
 * Sleeps until a ring is filling up, `extra_fd` (or -1) is readable, a watched signal arrives or the time is up.
 * Returns false when every task of the target has gone.
 */
bool capture__wait(struct capture *capture, int extra_fd, u64 timeout_ns);

void capture__drain(struct capture *capture, bool backward_too, ring_reader_fn *read, void *context);

/* One step of it, by the index in `cpus`. After the last, call duplicate_filter__end_round(). */
void capture__drain_cpu(struct capture *capture, size_t index, bool backward_too, ring_reader_fn *read, void *context);

/* While it is being drained: the stack copy for a sample of an event that keeps those apart. */
static inline struct cursor capture__find_copy(struct capture *capture, const struct sample *sample)
{
	return capture->draining && !sample->stack_size ? stack_copies__find(&capture->draining->copies, sample)
	                                                : cursor__over(sample->stack, sample->stack_size, false);
}

/* The samples that the kernel could not write for this descriptor; zero where it does not count them. */
u64 capture__lost(const struct capture *capture, const struct open_event *event);
