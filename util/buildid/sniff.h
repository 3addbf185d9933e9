/* Tells recordings from ELF files by their first bytes, looking through gzip, xz and zstd. */
#pragma once

#include "util/symbol/elf-file.h"

bool file_is_recording(int fd);

/* The ELF file at `path`, or NULL. Spares unpacking a whole compressed recording to learn that it is none. */
struct elf_file *open_unless_recording(const char *path);
