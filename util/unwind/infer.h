/* What the machine code itself says about a frame, where there is no CFI. Places are file offsets. */
#pragma once

#include "util/dwarf/cfi.h"

/* Follows the instructions from `offset` to the function's return, and gives what they do to the stack as a row. */
bool infer_row(const struct elf_file *image, u64 offset, bool is_exact, const struct unwind_abi *abi,
               struct cfi_row *row);
bool infer_generated_row(const u8 *code, size_t size, u64 offset, bool is_exact, const struct unwind_abi *abi,
                         struct cfi_row *row);

/* For a function that never returns: follows its instructions from its `start` to `offset`. */
bool infer_row_from_start(const struct elf_file *image, u64 start, u64 offset, const struct unwind_abi *abi,
                          struct cfi_row *row);

bool is_entry_code(const struct elf_file *image, u64 offset, bool is_exact, bool may_branch,
                   const struct unwind_abi *abi);

/* Whether it is the return address of a new thread's first call. */
bool is_thread_start(const struct elf_file *image, u64 offset, const struct unwind_abi *abi);
bool is_after_system_call(const struct elf_file *image, u64 offset, const struct unwind_abi *abi);

/* Where the direct call that ends at `offset` leads. Zero when there is none. */
u64 called_offset(const struct elf_file *image, u64 offset, const struct unwind_abi *abi);
bool is_after_call(const struct elf_file *image, u64 offset, const struct unwind_abi *abi);
