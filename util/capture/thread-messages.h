/* What is reported of a thread at the moment of its sample. BPF programs include it too. */
#pragma once

#include "util/base/types.h"

/* A stack that outgrows the kernel's copy is read up to this size. */
#define DEEPEST_STACK (1024 * 1024)
#define STACK_PAGE_SIZE 4096

enum message_kind {
	MESSAGE_READING,
	MESSAGE_PAGE,
	MESSAGE_OF_RUNTIME,
};

struct stack_range {
	u64 start, size;
};

/* The pages of its ranges follow, and may end early. */
struct reading_message {
	u32 kind, tid;
	u64 began, ended;
	u64 sp;
	struct stack_range own, other; /* as in struct stack_pieces */
};

struct page_message {
	u32 kind, tid;
	u64 address;
	u8 bytes[STACK_PAGE_SIZE];
};

/* A thread's own data lies right above its stack. Zero if the stack is another, or deeper than is read. */
static inline u64 depth_of_stack(u64 sp, u64 thread_pointer, u64 first_stack_top)
{
	if (thread_pointer - sp <= DEEPEST_STACK)
		return thread_pointer - sp;

	/* _start's frame lies a little above what the kernel takes for the top. */
	return first_stack_top - sp <= DEEPEST_STACK ? first_stack_top - sp + 2 * sizeof(u64) : 0;
}
