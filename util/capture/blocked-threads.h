/* Threads that were blocked already when we attached. The kernel will not sample them until they have run again. */
#pragma once

#include "util/capture/target.h"

#define ANY_SYSCALL (-1)

/*
 * Appends a sample of the off-CPU event for each, or of a system call's entry for each that is in that call. /proc
 * gives only the stack pointer and the address, so frame-pointer chains have one frame, and a dump unwinds as far as no
 * other register is needed.
 */
void synthesize_blocked_threads(const struct evsel *evsel, int syscall, const struct target *target,
                                struct outbuf *out);
