/*
 * How long threads have waited for a CPU. No event of a task shows when it is woken, and a tracepoint on every CPU
 * would need root and watch all other tasks. But the scheduler sums that time up in /proc/TID/schedstat, so after each
 * round the sums of the threads that ran join the records, as notes that never reach the file.
 */
#pragma once

#include "util/event/evlist.h"

/* The kernel writes this type only for AUX areas, which we do not map. */
#define RECORD_DELAY_NOTE PERF_RECORD_AUX

struct delay_note {
	struct record header;
	u64 tid;       /* zero for the note that ends a round */
	u64 run_delay; /* in nanoseconds; zero when the thread has gone */
	u64 flags;
} PACKED;

enum {
	ROUND_PAUSED = 1, /* the events are disabled */
	ROUND_ENDS_FILE = 2,
	ROUND_FIRST = 4, /* it tells what the threads had waited before */
};

/* Appends a note for each of `tids`, which may repeat and are used up, and then the one that ends the round. */
void put_delay_notes(const struct evsel *off_cpu, int_vec *tids, u64 flags, struct outbuf *out);

/* Whether the thread runs or waits for a CPU now. */
bool thread_is_runnable(s32 tid);
