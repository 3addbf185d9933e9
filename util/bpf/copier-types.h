/* What perf and the copier's BPF programs tell each other. */
#pragma once

#include "arch/syscalls.h"

#define COPIES_PER_CALL 3
#define LONGEST_COPY 4096
#define LONGEST_COPIED_WORD 256
#define MOST_COPIED_WORDS 64

enum copy_kind {
	COPY_NOTHING,
	COPY_STRING,
	COPY_BYTES,
	COPY_RESULT,  /* bytes that the call writes */
	COPY_WORDS,   /* an argv: a copy for each string, then an empty one */
	COPY_IOVEC,   /* the bytes of the first element */
	COPY_MESSAGE, /* the same, of a struct msghdr */
};

struct copy_order {
	u8 kind, argument;
	u8 size_argument; /* SYSCALL_ARGUMENTS when the size is the limit */
	u8 limit;         /* of bytes */
};

struct copy_plan {
	struct copy_order orders[COPIES_PER_CALL];
};

struct copy {
	u64 pointer;    /* the argument's value */
	u32 whole_size; /* of bytes that may have been cut; at the end of an argv, whether words were left out */
	u16 number;     /* of the call */
	u16 size;
	u8 argument, word, reserved[2];
	char bytes[];
} PACKED;

struct copier_settings {
	u64 namespace_device, namespace_inode; /* of our pid namespace; zero in the initial one */
	struct compat_test compat;
	struct {
		u16 word_size, argument_offsets[SYSCALL_ARGUMENTS];
	} abis[ABI_KINDS];
	bool all_tasks;
};
