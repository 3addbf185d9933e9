/* The processes that carry our output on: a pager, a terminal, sshd. Tracing them would feed on itself. */
#pragma once

#include "util/base/vec.h"

/* Adds to an id set those that read what is written to `fd`, and those that read their output in turn. */
void find_readers(int fd, int_vec *pids);
