/* What the machine code itself says about a frame, where there is no CFI. Places are file offsets. */
#pragma once

#include "util/dwarf/cfi.h"

/* Follows the instructions from `offset` to the function's return, and gives what they do to the stack as a row. */
bool infer_row(const struct elf_file *image, u64 offset, bool is_exact, const struct unwind_abi *abi,
               struct cfi_row *row);

bool is_after_call(const struct elf_file *image, u64 offset, const struct unwind_abi *abi);
