/* The markers that <sys/sdt.h> leaves in a binary. */
#pragma once

#include "util/symbol/elf-file.h"

/* The strings point into the file. */
struct sdt_marker {
	const char *provider, *name;
	const char *operands; /* in assembly, each after its size: "-4@%eax 8@16(%rsp)" */
	u64 address;
	u64 semaphore; /* the address of a counter that tells the program that someone listens, or 0 */
};

typedef VEC(struct sdt_marker) sdt_markers;

void elf_file__read_markers(const struct elf_file *file, sdt_markers *markers);
