/* One call in progress: its arguments, and what has arrived of the memory that they point to. */
#pragma once

#include "util/cmd/trace/table.h"

struct contents {
	u64 pointer; /* that they were read from; zero when there are none */
	struct outbuf bytes;
	bool is_cut;     /* there was more */
	bool is_partial; /* an argv whose end has not arrived */
};

struct call {
	const struct syscall *syscall;
	u64 number;
	u64 arguments[SYSCALL_ARGUMENTS];
	struct contents contents[SYSCALL_ARGUMENTS];

	const struct files *files; /* may be NULL */
	struct file *closed;       /* by this call, so that `files` lacks it already */

	const struct symbol *variable; /* that holds its futex; may be NULL */
	u64 variable_offset;
};

/* NULL unless they have arrived. */
static inline const struct contents *call__contents(const struct call *call, int index)
{
	const struct contents *contents = &call->contents[index];

	return contents->pointer && contents->pointer == call->arguments[index] ? contents : NULL;
}
