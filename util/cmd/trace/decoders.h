/* A call's arguments and result as text. */
#pragma once

#include "util/bpf/copier.h"
#include "util/cmd/trace/call.h"

/* How much of a written buffer is shown. */
#define SHOWN_BYTES 32

/* "name(fd: 3</etc/hostname>, count: 5)". Arguments that are zero are left out, unless zero means something. */
void call__put(const struct call *call, struct outbuf *out);

/* The same for a call whose entry was not seen: only the arguments whose contents have arrived. */
void call__put_contents(struct call *call, struct outbuf *out);

static inline bool is_error(s64 result)
{
	return result < 0 && result > -4096;
}

void call__put_result(const struct call *call, s64 result, struct outbuf *out);

/* What to copy for a parameter. The kind is COPY_NOTHING for all but the pointers whose contents are shown. */
struct copy_order syscall__copy_order(const struct syscall *syscall, int index);
