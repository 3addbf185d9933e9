/* The names of the values that system calls take and return. */
#pragma once

#include "util/base/outbuf.h"
#include "util/cmd/trace/signatures.h"

struct constant {
	u32 value;
	const char *name;
};

/* The bits of `mask` hold one of the `choices`, and the others are `flags`. Both lists end with a NULL name. */
struct constants {
	u32 mask;
	const struct constant *choices, *flags;
};

/* For ARG_OPEN_FLAGS, ARG_IOCTL, ARG_SOCKET_OPTION and the types that are nothing but named constants. */
const struct constants *constants__of(enum argument_type type);

/* Joins the names with '|'. What has no name is a number. */
void constants__put(const struct constants *constants, u32 value, struct outbuf *out);

void put_hex(u64 value, struct outbuf *out);
void put_open_flags(const struct syscall_abi *abi, u32 flags, struct outbuf *out);
void put_mode(u32 mode, struct outbuf *out);
void put_signal(u32 number, struct outbuf *out);

/* "ENOENT", and "No such file or directory". Both are NULL for an unknown error. */
const char *errno_name(int code);
const char *errno_text(int code);
