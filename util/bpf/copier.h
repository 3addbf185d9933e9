/*
 * Copies what the arguments of the target's system calls point to, with BPF programs. Each copy arrives in the rings as
 * a sample of a bpf-output event: a struct copy and its bytes.
 *
 * BPF cannot fault a page in. What it cannot read when a call begins, it reads once the kernel has: when the call
 * returns, or before an exec gives up the old memory.
 */
#pragma once

#include "arch/syscalls.h"
#include "util/capture/capture.h"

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

/* Fails where BPF is missing or not permitted. Nothing is copied before copier__attach(). */
struct copier *copier__new(const struct syscall_arch *arch, bool all_tasks, struct error *err);
int copier__plan(struct copier *copier, enum abi_kind abi, u32 number, const struct copy_plan *plan, struct error *err);

/*
 * Adds the bpf-output event to the capture, whose raw_syscalls:sys_exit is `exit_event`. `tids` are the threads to
 * trace, or with `all_tasks` those not to.
 */
int copier__attach(struct copier *copier, struct capture *capture, const struct evsel *exit_event, const int_vec *tids,
                   struct error *err);
void copier__add_descriptors(const struct copier *copier, int_vec *fds);
void copier__delete(struct copier *copier);
