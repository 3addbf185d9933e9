/* The returns, jumps and calls in a function's machine code. */
#pragma once

#include "arch/unwind.h"
#include "util/base/cursor.h"
#include "util/base/vec.h"

struct code_branch {
	enum {
		BRANCH_RETURN,
		BRANCH_DIRECT,
		BRANCH_INDIRECT, /* but not that of a switch, as far as its shape tells */
		BRANCH_CALL,     /* a direct one; the address is that which it returns to */
	} kind;
	u64 address, target;
};

typedef VEC(struct code_branch) code_branches;

/* Fails when the bytes do not read as whole instructions, or a jump leads into the middle of one. */
bool code_branches__find(code_branches *branches, struct cursor code, u64 start, const struct unwind_abi *abi);

/* Appends the addresses of all bytes that look like a direct call of `target`. Some may be parts of other things. */
void find_possible_calls(u64_vec *addresses, struct cursor code, u64 start, u64 target, const struct unwind_abi *abi);
