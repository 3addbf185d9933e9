/* What the arguments and the result of each system call mean. */
#pragma once

#include "arch/syscalls.h"

/* Each has an entry in the table of decoders.c. */
/* clang-format off */
enum argument_type {
	ARG_INT, ARG_UINT, ARG_LONG, ARG_SIZE, ARG_HEX, ARG_HEX32, ARG_ID,
	ARG_FD, ARG_DIRFD, ARG_MAP_FD, ARG_MODE, ARG_CREATE_MODE, ARG_OPEN_FLAGS, ARG_SIGNAL, ARG_IOCTL,
	ARG_SOCKET_OPTION, ARG_FUTEX,

	/* Named constants. */
	ARG_ACCESS_FLAGS, ARG_ACCESS_MODE, ARG_ARCH_PRCTL, ARG_AT_FLAGS, ARG_CLOCK, ARG_CLONE_FLAGS, ARG_EPOLL_OP,
	ARG_FADVICE, ARG_FAMILY, ARG_FCNTL, ARG_FD_FLAGS, ARG_FLOCK, ARG_FUTEX_OP, ARG_ITIMER, ARG_MADVICE,
	ARG_MAP_FLAGS, ARG_MEMFD_FLAGS, ARG_MOUNT_FLAGS, ARG_MREMAP_FLAGS, ARG_MSG_FLAGS, ARG_MSYNC_FLAGS, ARG_PRCTL,
	ARG_PROT, ARG_RANDOM_FLAGS, ARG_RENAME_FLAGS, ARG_RLIMIT, ARG_SCHED_POLICY, ARG_SHUTDOWN, ARG_SIGMASK_HOW,
	ARG_SOCKET_LEVEL, ARG_SOCKET_TYPE, ARG_STATX_MASK, ARG_TIMER_FLAGS, ARG_UMOUNT_FLAGS, ARG_UNLINK_FLAGS,
	ARG_WAIT_OPTIONS, ARG_WAIT_TYPE, ARG_WHENCE,

	/* Pointers whose contents are shown. */
	ARG_STRING, ARG_BUFFER, ARG_IOVEC, ARG_MESSAGE, ARG_ARGV, ARG_SOCKADDR, ARG_TIMESPEC, ARG_TIMESPECS,
	ARG_FUTEX_TIME, ARG_TIMEVAL, ARG_OPEN_HOW, ARG_FD_PAIR,
	ARG_TYPE_COUNT,
};
/* clang-format on */

/* What a call does that trace must know of. */
enum call_role {
	ROLE_NONE,
	ROLE_MAPS, /* returns an address */
	ROLE_FORKS,
	ROLE_EXECS,
	ROLE_EXITS,
	ROLE_USES_FUTEX, /* which is its first argument */

	/* These change what descriptors stand for. */
	ROLE_OPENS,
	ROLE_DUPS,
	ROLE_CONTROLS_FD,
	ROLE_CLOSES,
	ROLE_CLOSES_RANGE,
	ROLE_MAKES_FD,
	ROLE_MAKES_PIPE,
	ROLE_MAKES_SOCKET,
	ROLE_CHANGES_DIRECTORY,
};

/* The names are no pointers, which the loader would have to relocate at the start of every command. */
struct parameter {
	char name[20]; /* empty after the last */
	enum argument_type type;
};

struct signature {
	char name[28];
	enum call_role role;
	struct parameter parameters[SYSCALL_ARGUMENTS];
};

/* Never NULL: an unknown call, whose name may be NULL, has six numbers. */
const struct signature *signature__find(const char *name, const struct syscall_abi *abi);

static inline bool signature__has(const struct signature *signature, int index)
{
	return index < SYSCALL_ARGUMENTS && signature->parameters[index].name[0];
}

/* The first parameter of this type, or -1. */
static inline int signature__index_of(const struct signature *signature, enum argument_type type)
{
	for (int i = 0; signature__has(signature, i); i++) {
		if (signature->parameters[i].type == type)
			return i;
	}
	return -1;
}

static inline bool signature__changes_files(const struct signature *signature)
{
	return signature->role >= ROLE_OPENS;
}
