/* Gives addresses to a relocatable file, such as a kernel module, so that it reads like a linked one. */
#pragma once

#include "util/symbol/elf-file.h"

/* Lays out the sections and moves the symbols with them, in memory only. Does nothing to other files. */
void elf_file__link(struct elf_file *file);

/* Addresses near zero would pass for those of discarded code. */
#define RELOCATED_CODE GIB

/*
 * Applies a debug section's relocations, if it has any, to its unpacked contents. Without elf_file__link() before it,
 * code gets the addresses of elf_file__read_symbols() plus RELOCATED_CODE.
 */
void elf_file__relocate(const struct elf_file *file, const char *section, u8 *contents, size_t size);
