/*
 * The table by which Go's runtime walks its own stacks, in the forms of Go 1.18 and later. Stripping leaves it in
 * place. It is read where it lies, by any thread. Addresses are link-time ones, and strings point into the table.
 */
#pragma once

#include "util/base/cursor.h"

struct pclntab {
	struct cursor names, units, files, values, functions; /* each runs to the end of what is known of the table */
	u32 function_count;
	u8 word_size, instruction_size;
	bool has_start_lines; /* since Go 1.20 */

	/* The caller sets these two, from the module's data. */
	u64 text;
	struct cursor function_data; /* empty when unknown: there are no inlined calls then */
};

/* Words of the runtime's moduledata, which starts with the table's address. */
#define GO_MODULE_NAMES 1
#define GO_MODULE_TEXT 22
#define GO_MODULE_FUNCTION_DATA(table) ((table)->has_start_lines ? 40U : 38U)

enum go_function_flags {
	GO_TOP_FRAME = 1,
	GO_WRITES_SP = 2,
};

struct go_function {
	u64 start;
	u32 room; /* up to the next function */
	const char *name;
	u8 flags;

	u32 unit, frame_sizes, files, lines, inline_indexes, inline_tree;
};

struct go_frame {
	const char *inlined; /* NULL for the function itself */
	const char *file;    /* NULL when unknown */
	u32 line;
};

/* Whether `bytes` start with a table. */
bool pclntab__open(struct pclntab *table, struct cursor bytes);

bool pclntab__function(const struct pclntab *table, u32 index, struct go_function *function);
bool pclntab__find(const struct pclntab *table, u64 address, struct go_function *function);

/* Without the padding. */
u32 pclntab__code_size(const struct pclntab *table, const struct go_function *function);

/* How far the function has lowered the stack pointer at the address. Negative when unknown, as in linked C code. */
s32 pclntab__frame_size(const struct pclntab *table, const struct go_function *function, u64 address);

/* Innermost first, and the function itself last. Returns their number, from 1 to `room`. */
size_t pclntab__frames(const struct pclntab *table, const struct go_function *function, u64 address,
                       struct go_frame *frames, size_t room);
