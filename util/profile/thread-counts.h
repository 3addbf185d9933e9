/* The event counts that the kernel reports for each thread as it exits, under `record -s`. */
#pragma once

#include "util/session/session.h"

struct thread_counts;

struct thread_counts *thread_counts__new(void);
void thread_counts__delete(struct thread_counts *counts);

/* Ignores records other than READ. Any thread may call it. */
void thread_counts__add(struct thread_counts *counts, const struct event *event, u32 series);

struct profile;

/* A line for each thread, with a column for each series that has counts; or one for each count. False without any. */
bool thread_counts__format(struct thread_counts *counts, const struct profile *profile, bool is_raw,
                           struct outbuf *out);
