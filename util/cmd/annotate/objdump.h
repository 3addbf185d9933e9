/* Instructions as an objdump spells them, be it that of binutils or of LLVM. */
#pragma once

#include "util/base/arena.h"
#include "util/cmd/annotate/code.h"

struct spelled_instruction {
	u32 offset;
	const char *text; /* safe for a terminal */
};

/* By offset, from zero on. */
typedef VEC(struct spelled_instruction) spelled_instructions;

/* `start` is the code's address. With `is_in_file`, that is its address in the file that it came from. */
int objdump__read(spelled_instructions *instructions, const char *program, bool intel_syntax, const struct code *code,
                  u64 start, bool is_in_file, struct arena *arena, struct error *err);
