/* The call chain of a scheduler's event, as one line. */
#pragma once

#include "util/cmd/sched/scheduler.h"

/* How many frames of a chain may be the scheduler's own, which say nothing and are left out. */
#define SCHEDULER_FRAMES 4

/* Appends up to `limit` functions as "inner <- outer", escaped for a terminal. It uses the frames' memos. */
void sched_event__put_callers(const struct sched_event *event, int limit, struct outbuf *out);

static inline bool sched_event__has_callers(const struct sched_event *event)
{
	return evsel__has_stacks(event->source->evsel) && !sched_task__is_idle(event->current);
}
