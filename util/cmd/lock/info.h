/* perf lock info: the threads and the kernel's locks that a recording has waits of. */
#pragma once

#include "util/session/session.h"

int lock_info__format(struct session *session, bool threads, bool locks, struct outbuf *out, struct error *err);
