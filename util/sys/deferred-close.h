/* Closing the last descriptor of a tracepoint or a BPF link waits some 50 ms for the kernel. Nobody need wait for that.
 */
#pragma once

#include "util/base/vec.h"

/* Leaves copies of the descriptors with a child that closes them once this process has ended. */
void close_after_exit(const int_vec *fds);
