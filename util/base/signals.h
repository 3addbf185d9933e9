/* Signals as flags that a loop polls. */
#pragma once

#include <signal.h>

#include "util/base/base.h"

/*
 * From now on `signal` only sets a flag, and it stays blocked except inside a ppoll() with the mask that
 * signals__wait_mask() gives. So a signal that arrives between a check and the wait still ends the wait.
 */
void signals__watch(int signal);
void signals__wait_mask(sigset_t *mask);

/* Whether `signal` arrived since the last call. */
bool signals__take(int signal);

/* Reading a mapped file that someone truncated raises SIGBUS. This turns that into an error message. */
void signals__explain_truncated_maps(void);

/* Instead, the missing part of the file reads as zeros: for a command that must go on, and checks what it read. */
void signals__survive_truncated_maps(void);
