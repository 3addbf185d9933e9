/* The parts of trace's lines that do not depend on a call: times, stacks, page faults and other events. */
#pragma once

#include "util/session/session.h"

#define UNKNOWN_TIME UINT64_MAX

/* "     0.198 ( 0.011 ms): ". Either may be UNKNOWN_TIME. */
void put_times_column(u64 time, u64 duration, struct outbuf *out);

/* A line for each function, up to `most` unless that is zero. Returns the depth of the whole stack. */
int put_stack(struct worker *worker, const struct event *event, const struct sample *sample, bool kernel_too, int most,
              struct outbuf *out);

/* "minfault [function+0x12] => /usr/bin/dash@0x173dc (d.)" */
void put_fault(struct worker *worker, const struct event *event, const struct sample *sample, struct outbuf *out);

/* "sched:sched_process_exit(comm: "sh", pid: 2025)" */
void put_event(const struct worker *worker, const struct event *event, const struct sample *sample, struct outbuf *out);
