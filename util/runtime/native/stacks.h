/* Finds the stacks of a thread that is not running. It is compiled twice, and whoever includes it defines stack_word().
 */
#pragma once

#include "util/capture/thread-messages.h"

/* In Go's struct g, a goroutine. Its struct m, a thread, begins with the g of the thread's own stack. */
#define G_STACK_HIGH 8
#define G_THREAD 48
#define G_SAVED_SP 56

/* The place of m.curg varies with the version. */
#define M_FIRST_CURRENT 176
#define M_LAST_CURRENT 216

struct thread_stacks {
	u64 depth; /* of the one in use; zero if that is not known */
	u64 other_start, other_end;
};

/* Zero if it cannot be read. */
static u64 stack_word(void *context, u64 address);

static inline u64 current_goroutine(void *context, u64 thread, u64 own)
{
	for (u64 at = M_FIRST_CURRENT; at <= M_LAST_CURRENT; at += sizeof(u64)) {
		const u64 found = stack_word(context, thread + at);

		if (found && found != own && stack_word(context, found + G_THREAD) == thread)
			return found;
	}
	return 0;
}

/* `goroutine_offset` is that of Go's g from the thread pointer, and zero in other programs. */
static inline __attribute__((always_inline)) struct thread_stacks
find_stacks(void *context, s64 goroutine_offset, u64 sp, u64 thread_pointer, u64 first_stack_top)
{
	const u64 running = goroutine_offset ? stack_word(context, thread_pointer + (u64)goroutine_offset) : 0;
	const u64 thread = running ? stack_word(context, running + G_THREAD) : 0;

	if (!thread)
		return (struct thread_stacks){ .depth = depth_of_stack(sp, thread_pointer, first_stack_top) };

	const u64 own = stack_word(context, thread), depth = stack_word(context, running + G_STACK_HIGH) - sp;
	const u64 other = running == own ? current_goroutine(context, thread, own) : own;
	const u64 start = other ? stack_word(context, other + G_SAVED_SP) : 0;
	const u64 end = start ? stack_word(context, other + G_STACK_HIGH) : 0;

	return (struct thread_stacks){ depth <= DEEPEST_STACK ? depth : 0, start,
		                       end - start <= DEEPEST_STACK ? end : start };
}
