/*
 * libtraceevent's parser crashes on about one damaged format in a hundred, and no check of the text predicts
 * which. So the work is rehearsed in a child process first.
 */
#pragma once

#include "util/base/base.h"

/*
 * Calls `attempt` for each index from `first` up to `end` in a copy of this process. Returns the index at which
 * the copy crashed or hung; `end` when it did not, or when no process can be started.
 */
size_t dry_run__first_crash(size_t first, size_t end, void (*attempt)(void *context, size_t index), void *context);
