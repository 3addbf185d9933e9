/* A walk's result as a recording holds it, but with one marker after a cut stack, whatever its cause. */
#pragma once

#include "util/unwind/unwinder.h"

struct stored_stack {
	const u64 *ips;
	u32 length;
	enum unwind_end end;
};

static inline struct stored_stack store_stack(struct unwound_stack stack)
{
	static u64 words[3 * LONGEST_CHAIN];
	const enum unwind_end end = stack.end;

	stack.end = MIN(end, UNWIND_STUCK);
	return (struct stored_stack){ words, unwound_stack__store(&stack, words, ARRAY_SIZE(words)), end };
}
