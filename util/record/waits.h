/*
 * Off-CPU time. The kernel samples a thread as it leaves its CPU; that sample waits here, and is written with the time
 * until the thread runs again as its period. The part of that time in which the thread could have run gets a sample of
 * its own, with a marker on top of the stack. For a preempted or new thread that is all of it. A blocked one's part is
 * known from its next delay note (see run-delays.h).
 */
#pragma once

#include "util/record/summary.h"

/* The marker is a kernel symbol at an address that no kernel uses. */
#define RUNNABLE_MARKER_NAME "[waiting for CPU]"
#define RUNNABLE_MARKER_ADDRESS UINT64_C(0xfe00000000000000)
#define RUNNABLE_MARKER_SIZE 16

struct held_sample {
	struct outbuf record;
	struct stack_verdict verdict;
};

struct waits {
	const struct evsel *evsel; /* NULL without --off-cpu */
	struct outbuf *out;
	struct record_totals *totals;
	struct hashmap by_thread;
	bool paused;
	u64 next_slices_time;
};

void waits__free(struct waits *waits);

/* Where to put the thread's sample. */
struct held_sample *waits__begin(struct waits *waits, s32 tid, u64 time);

/* Takes note of any other record, and writes the samples that it settles. */
void waits__follow(struct waits *waits, const struct record *record, const struct sample *trailer);

/* No sample that is still to be written will have an earlier time, unless a later record has. */
u64 waits__oldest_held(const struct waits *waits);
