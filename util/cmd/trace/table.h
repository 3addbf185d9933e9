/* The system calls of one processor, and which of them the user has chosen. */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/vec.h"
#include "util/cmd/trace/signatures.h"

struct syscall {
	const char *name; /* NULL for a number that we do not know */
	const struct signature *signature;
	const struct syscall_abi *abi;
	bool shown;
	bool needed; /* shown, or followed for the names of descriptors */
	u8 copied;   /* a bit for each argument whose contents will arrive */
};

struct syscall_table {
	const struct syscall_arch *arch;
	struct syscall calls[ABI_KINDS * (SYSCALL_LIMIT + 1)];
};

/* The last of each ABI stands for every higher number. */
static inline size_t syscall_index(enum abi_kind abi, u64 number)
{
	return (size_t)abi * (SYSCALL_LIMIT + 1) + MIN(number, (u64)SYSCALL_LIMIT);
}

/* Every call is shown at first. `machine` is as uname gives it, or NULL for this one. The caller frees the table. */
struct syscall_table *syscall_table__new(const char *machine, struct error *err);

/* Shows only what matches one of the `wanted` globs, if there are any, and none of the `unwanted`. */
void syscall_table__choose(struct syscall_table *table, const string_vec *wanted, const string_vec *unwanted);

/* Fails, with a suggestion, when the glob matches no call. */
int syscall_table__check(const struct syscall_table *table, const char *glob, struct error *err);

/* Marks the calls that change descriptors as needed, if one that is shown has a descriptor to name. */
void syscall_table__follow_files(struct syscall_table *table);

/*
 * A tracepoint filter on `id` for the calls that are needed; NULL when all are. With `failures_only` it is for
 * sys_exit, and drops the successes that nobody needs. The caller frees it.
 */
char *syscall_table__filter(const struct syscall_table *table, bool failures_only);

/* Whether that filter drops a chosen call of 32-bit tasks, whose number means an excluded call to the others. */
bool syscall_table__hides_compat_calls(const struct syscall_table *table);

static inline const struct syscall *syscall_table__at(const struct syscall_table *table, enum abi_kind abi, u64 number)
{
	return &table->calls[syscall_index(abi, number)];
}

void syscall__put_name(const struct syscall *syscall, u64 number, struct outbuf *out);
