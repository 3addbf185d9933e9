/* Signals as flags that a loop polls. */
#pragma once

#include <poll.h>
#include <signal.h>

#include "util/base/base.h"

/*
 * From now on `signal` only sets a flag, and it stays blocked except inside a ppoll() with the mask that
 * signals__wait_mask() gives. So a signal that arrives between a check and the wait still ends the wait.
 */
void signals__watch(int signal);
void signals__wait_mask(sigset_t *mask);

/* Leaves alone a signal that we were started to ignore, such as a hang-up under nohup. */
void signals__watch_unless_ignored(int signal);

#define NO_TIMEOUT UINT64_MAX

/* Sleeps until one of the descriptors is ready, a watched signal arrives or the time is up. */
void signals__poll(struct pollfd *polled, size_t count, u64 timeout_ns);

/* Whether `signal` arrived since the last call. */
bool signals__take(int signal);

/* Stops the process as Ctrl-Z does, where SIGTSTP is watched. Returns when it is continued. */
void signals__suspend(void);

/* Gives the signal its default action back. */
void signals__unwatch(int number);

/* Reading a mapped file that someone truncated raises SIGBUS. This turns that into an error message. */
void signals__explain_truncated_maps(void);

/* Instead, the missing part of the file reads as zeros: for a command that must go on, and checks what it read. */
void signals__survive_truncated_maps(void);
