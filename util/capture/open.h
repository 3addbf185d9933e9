/* perf_event_open(), what the running kernel accepts of it, and why it says no. */
#pragma once

#include "util/capture/target.h"

/* Also tries the forms that some drivers need for the same event. Returns the descriptor, or -1 with errno set. */
int open_event(const struct evsel *evsel, pid_t pid, int cpu, int group_fd, unsigned long flags);

/* Clears from every event the optional features that this kernel lacks. */
void evlist__fit_kernel(struct evlist *evlist);

/*
 * After a refusal with this errno, gives up one thing: kernel samples without the privilege for them, precision that
 * the CPU lacks, inheritance. Fails when nothing is left to give up.
 */
bool evsel__concede(struct evsel *evsel, int code);

/*
 * Tries the events on the target as one group, and concedes what it has to. err->code is the errno of a refusal.
 *
 * Closing a tracepoint's only descriptor is slow. `test_fds`, if given, gets those to close once the events are open.
 */
int evsels__settle(struct evsel *const *evsels, u32 count, const struct target *target, int_vec *test_fds,
                   struct error *err);

void close_all(int_vec *fds);
#define auto_close_all __attribute__((cleanup(close_all)))

/* Names the real cause of a refusal, and the fix. Returns -1. */
int explain_refusal(const struct evsel *evsel, pid_t pid, int code, struct error *err);

/* The same for an event that evsels__settle() accepted, which does not try its cgroup. */
int explain_settled_refusal(const struct evsel *evsel, pid_t pid, int code, struct error *err);

/* Does nothing for an event without a filter. */
int evsel__apply_filter(const struct evsel *evsel, int fd, struct error *err);

static inline bool watches_kernel_address(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_BREAKPOINT && (s64)evsel->attr.bp_addr < 0;
}

const char *how_to_see_kernel_addresses(void);
bool has_capability(int capability);
