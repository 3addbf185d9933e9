/*
 * Waits for a program's own locks. The kernel samples each futex call and its return. Those samples never reach the
 * file: a call is held here until it returns, and is then written as a sample of one of three events that the kernel
 * knows nothing of, with nanoseconds as its period. perf-format(5) describes them.
 */
#pragma once

#include "util/capture/sampling.h"
#include "util/record/summary.h"

#define FUTEX_CALL_EVENT "futex-call"
#define FUTEX_RETURN_EVENT "futex-return"

/* Whoever records these gets the three events. */
#define FUTEX_EVENTS                                                                                                   \
	"syscalls:sys_enter_futex/period=1,name=" FUTEX_CALL_EVENT "/,"                                                \
	"syscalls:sys_exit_futex/period=1,call-graph=no,name=" FUTEX_RETURN_EVENT "/"

/* The raw data of their samples. */
struct lock_payload {
	u8 kind;          /* enum futex_kind */
	u8 is_unfinished; /* the thread still waited when the file ended */
	u8 goes_on;       /* the thread had slept before, in the same attempt to get the lock */
	u8 reserved;
};

/* NULL in other recordings. */
const struct evsel *evlist__futex_calls(const struct evlist *evlist);

/* Call it once the kernel's events are open. */
int lock_waits__add_events(struct evlist *evlist, const struct sampling *sampling, struct error *err);

/* NULL in other recordings. */
struct lock_waits *lock_waits__new(const struct session *session, struct record_totals *totals);
void lock_waits__delete(struct lock_waits *self);

bool lock_waits__owns(const struct lock_waits *self, const struct evsel *evsel);

/* For a worker: prepares the sample of an owned event, which ends its output from `start` on, for the next function. */
void lock_waits__prepare(struct lock_waits *self, struct worker *worker, const struct event *event, size_t start);

/* These append the samples that are settled to `out`. Call them in the order of time. */
void lock_waits__take(struct lock_waits *self, const struct evsel *evsel, const struct record *prepared,
                      struct stack_verdict verdict, struct outbuf *out);
void lock_waits__follow(struct lock_waits *self, const struct record *record, struct outbuf *out);

/* The open waits are written up to this time of day, and go on from there. */
void lock_waits__end_file(struct lock_waits *self, u64 wall_time_ns, struct outbuf *out);
