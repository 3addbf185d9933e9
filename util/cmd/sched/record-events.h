/* The tracepoints to record. Kernels differ in which they have. */
#pragma once

#include "util/base/outbuf.h"

/* Appends "system:name" to a list for -e, if the running kernel has it. Returns 1 if so, 0 if not, or -1. */
int event_list__add_if_present(struct outbuf *list, const char *system, const char *name, struct error *err);

/* Switches, wake-ups and forks. `with_accounting` adds migrations and the scheduler's own statistics. */
int event_list__add_scheduler(struct outbuf *list, bool with_accounting, struct error *err);
