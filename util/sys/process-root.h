/* Files as another process sees them, such as one in a container. */
#pragma once

#include <sys/types.h>

#include "util/base/error.h"

/*
 * "/proc/PID/root/PATH", with its links resolved as they are for that process: realpath() would lead to our own file of
 * that name. `inner` then points at the PATH in it. The caller frees the result.
 */
char *path_in_root_of(pid_t pid, const char *path, const char **inner, struct error *err);
