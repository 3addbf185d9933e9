/* Parses a jitdump piece by piece, since its writer may still be at work. */
#pragma once

#include "util/base/hashmap.h"
#include "util/runtime/jit/log.h"

/* A zeroed one stands at the start of a file. */
struct jit_dump {
	bool keep_code;
	bool has_header, damaged;
	bool swap;
	bool has_times; /* CLOCK_MONOTONIC, and not the processor's own counter */
	u32 elf_machine;

	u64 line_bias;
	struct hashmap lines_by_address; /* debug information that waits for its code */
	struct hashmap by_code_index;
	const u8 *eh_frame; /* for the next function */
	u32 eh_frame_size;
};

/* Appends the functions of the whole records in `bytes`, and returns the size of those records. */
size_t jit_dump__parse(struct jit_dump *dump, struct jit_log *log, const void *bytes, size_t size);
void jit_dump__reset(struct jit_dump *dump);

/* Whether a mapping of this file announces a jitdump: its name is jit-PID.dump. */
bool is_jit_dump_path(const char *path);
