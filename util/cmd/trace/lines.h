/* The parts of trace's lines that do not depend on a call: times, stacks, page faults and other events. */
#pragma once

#include "util/session/session.h"

#define UNKNOWN_TIME UINT64_MAX

/* "     0.198 ( 0.011 ms): ". Either may be UNKNOWN_TIME. A CPU that is not negative stands between them. */
void put_times_column(u64 time, s32 cpu, u64 duration, struct outbuf *out);

/* A line for each function, up to `most` unless that is zero. Returns the depth of the whole stack. */
int put_stack(struct worker *worker, const struct event *event, const struct sample *sample, bool kernel_too, int most,
              struct outbuf *out);

/* "minfault [function+0x12] => /usr/bin/dash@0x173dc (d.)" */
void put_fault(struct worker *worker, const struct event *event, const struct sample *sample, struct outbuf *out);

/* "sched:sched_process_exit(comm: "sh", pid: 2025)", or with what its print format says in the brackets */
void put_event(struct worker *worker, const struct event *event, const struct sample *sample, bool by_format,
               struct outbuf *out);

/* A whole line: "raw_syscalls:sys_enter 13427041.473 true 4999/4999 [1]" */
void put_sample_line(const struct worker *worker, const struct event *event, const struct sample *sample,
                     struct outbuf *out);
