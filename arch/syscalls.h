/* How each processor numbers its system calls and passes their arguments. */
#pragma once

#include "util/base/types.h"

#define SYSCALL_ARGUMENTS 6

/* No table has a number this high. */
#define SYSCALL_LIMIT 512

enum abi_kind {
	ABI_NATIVE,
	ABI_COMPAT, /* 32-bit tasks on a 64-bit kernel */
	ABI_KINDS,
};

struct syscall_abi {
	const char *const *names; /* by number; NULL in the gaps */
	u32 count;
	u8 word_size;
	bool clone_has_tls_first;

	/* The flags of open() that processors disagree on. */
	struct {
		u32 direct, large_file, directory, no_follow;
	} open_flags;

	u16 argument_offsets[SYSCALL_ARGUMENTS]; /* in the 64-bit kernel's struct pt_regs */
};

/* A task is 32-bit when this word of struct pt_regs, masked, has this value. */
struct compat_test {
	u16 offset, mask, value;
};

struct syscall_arch {
	const struct syscall_abi *abis[ABI_KINDS];
	struct compat_test compat;
};

extern const struct syscall_arch syscalls_x86_64, syscalls_i386, syscalls_arm64;

/* By the name that uname gives. NULL means this machine's. Returns NULL for an architecture that we do not know. */
const struct syscall_arch *syscall_arch__find(const char *machine);
