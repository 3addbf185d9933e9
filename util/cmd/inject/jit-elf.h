/* A shared object that holds one generated function: its code, its symbol, its lines and a build id. */
#pragma once

#include "util/base/build-id.h"
#include "util/runtime/jit/log.h"

/* The code's offset in the file, and its address. */
#define JIT_ELF_CODE_OFFSET 128

/* Replaces the contents of `out`, and returns the build id. */
struct build_id jit_elf__build(const struct jit_function *function, u32 machine, struct outbuf *out);
