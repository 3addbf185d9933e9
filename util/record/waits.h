/*
 * Off-CPU time. The kernel samples a thread as it leaves its CPU; that sample waits here until the thread runs again,
 * and is then written with the time between as its period. A thread that was only preempted gives no sample.
 */
#pragma once

#include "util/session/session.h"

struct waits {
	const struct evsel *evsel; /* NULL without --off-cpu */
	struct hashmap by_thread;
};

void waits__free(struct waits *waits);

/* Where to put the thread's sample, or NULL if it begins no wait. */
struct outbuf *waits__begin(struct waits *waits, struct machine *machine, const struct sample *sample);

/* Takes note of any other record. Returns whether it ended a wait, whose sample is then appended to `out`. */
bool waits__follow(struct waits *waits, const struct record *record, const struct sample *trailer, struct outbuf *out);

/* Appends a sample for each wait so far, and returns their number. The waits go on from `time`. */
u64 waits__cut(struct waits *waits, u64 time, struct outbuf *out);
