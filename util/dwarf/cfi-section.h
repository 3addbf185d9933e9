#pragma once

#include "arch/unwind.h"
#include "util/base/outbuf.h"
#include "util/symbol/elf-file.h"

/*
 * Makes an ELF file that holds only the .debug_frame of `file`, uncompressed. Given the original, libdw would inflate
 * every debug section, and would fail on zstd. Fails when the section is absent or damaged.
 */
bool cfi__isolate_debug_frame(const struct elf_file *file, struct outbuf *out);

/* Makes an ELF file that holds only this .eh_frame. */
void cfi__wrap_eh_frame(struct cursor section, u64 address, const struct unwind_abi *abi, struct outbuf *out);
