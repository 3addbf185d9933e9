/* The decoders of what pointer arguments point to. */
#pragma once

#include "util/cmd/trace/call.h"

/* Returns false, having written nothing, when the contents make no sense. The pointer is shown then. */
typedef bool pointee_fn(const struct call *call, const struct contents *contents, struct outbuf *out);

pointee_fn put_string, put_iovec, put_message, put_argv, put_sockaddr, put_timespecs, put_timeval, put_open_how,
	put_fd_pair;

/* With C's escapes for all that is not printable UTF-8. */
void put_escaped(const char *bytes, size_t size, struct outbuf *out);
void put_quoted(const char *bytes, size_t size, bool is_cut, struct outbuf *out);

/* The size of each member of the call's times. */
size_t syscall__time_size(const struct syscall *syscall);
