/* A shared object for code that has no file: its symbols, its lines and a build id. */
#pragma once

#include "util/base/build-id.h"
#include "util/runtime/jit/log.h"

/* The first function's offset in the file, and its address. The others keep their distances from it. */
#define JIT_ELF_CODE_OFFSET 128

struct jit_elf {
	const struct jit_function *functions; /* ascending; either one with code, or any number without */
	size_t count;
	u16 machine;
	struct build_id id; /* empty for a checksum of the contents */
};

/* Replaces the contents of `out`, and returns the build id. */
struct build_id jit_elf__build(const struct jit_elf *elf, struct outbuf *out);
