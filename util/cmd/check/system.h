/* What this user can profile on this machine. Each answer comes from trying it, without recording anything. */
#pragma once

#include "util/base/outbuf.h"

/* Appends the report, and returns whether anything can be profiled. Moves the process to a new mount namespace. */
bool check_system(struct outbuf *out);
