/* Fuzz targets. entry.c hands them to libFuzzer, and replay.c to the tests. Both run them in a scratch folder. */
#pragma once

#include "util/base/cursor.h"

struct fuzz_input {
	const u8 *bytes;
	size_t size;
	bool is_thorough; /* try every command on it, not one of them */
};

struct fuzz_target {
	const char *name;
	void (*run)(const struct fuzz_input *input);
	bool is_framed; /* see mutate_fields() */
};

/* Each ends with a zeroed entry. */
extern const struct fuzz_target recording_targets[], syntax_targets[], metric_targets[], symbol_targets[],
	binary_targets[], runtime_targets[];

/* The one that FUZZ_TARGET names. Without it, this prints all names and exits. */
const struct fuzz_target *fuzz_target__chosen(void);

/* Takes away the user's config, cache and servers, and the calls that open events, mount or connect. */
void isolate_process(void);

/* Forbids writes outside the current folder, where the kernel has Landlock. */
void confine_writes(void);

/* Changes fields of a recording or an ELF file. Returns the new size, or 0 when it finds no parts in it. */
size_t mutate_fields(u8 *bytes, size_t size, size_t capacity, u64 seed);

/* Runs a perf command line of words between single spaces, and then `last_word` unless that is NULL. */
void run_command_line(const char *line, const char *last_word);

/* A descriptor of a regular file with these contents. */
int memory_file(const void *bytes, size_t size);

/* A copy up to the first NUL, in a block of its exact size. */
static inline char *fuzz_input__text(const struct fuzz_input *input)
{
	return xstrndup((const char *)input->bytes, input->size);
}

/* A property that must hold for any input. */
#define require(condition) ((condition) ? (void)0 : requirement_failed(#condition))
_Noreturn void requirement_failed(const char *condition);
