/*
 * The other direction from source-index.h: from a name or a line to addresses, and to the variables there.
 * It is for one thread. What it returns lives until it is deleted.
 */
#pragma once

#include "util/dwarf/variable.h"
#include "util/symbol/elf-file.h"
#include "util/symbol/name-pattern.h"

/* The code of a function: its own, or what was inlined at one call. */
struct function_copy {
	const char *name; /* readable */
	const char *file; /* where it is defined; may be NULL */
	u32 line;
	u64 start;
	bool is_inlined;
	void *entry, *unit;
};

typedef VEC(const struct function_copy *) copy_vec;

/* A place where a copy begins to run a line. */
struct line_start {
	const struct function_copy *copy;
	const char *file;
	u32 line;
	u64 address;
};

typedef VEC(struct line_start) line_starts;

/* `dwz` may be NULL. `image` has the .eh_frame. Returns NULL when the DWARF is damaged. */
struct debug_info *debug_info__new(const struct elf_file *file, const struct elf_file *dwz,
                                   const struct elf_file *image);
void debug_info__delete(struct debug_info *info);

/* Fills `copies` with the best matches, and returns how good they are. */
enum name_match debug_info__find_functions(struct debug_info *info, const struct name_pattern *pattern,
                                           copy_vec *copies);

/* Appends the copies that hold an address, outermost first. */
void debug_info__copies_at(struct debug_info *info, u64 address, copy_vec *copies);

/* Where its parameters can first be read: after the prologue, if the debug information puts them in the frame. */
u64 debug_info__body_start(struct debug_info *info, const struct function_copy *copy);

/* Both sort by line. `file` is any number of the last parts of a path, and a `line` of 0 asks for all. */
void debug_info__lines_of_copy(struct debug_info *info, const struct function_copy *copy, line_starts *starts);
void debug_info__lines_of_file(struct debug_info *info, const char *file, u32 line, line_starts *starts);

/* Appends the parameters and locals that are in scope, even if optimised out, but not the shadowed ones. */
void debug_info__locals(struct debug_info *info, const struct function_copy *copy, u64 address,
                        variable_vec *variables);

/* Appends the globals of the copy's unit. */
void debug_info__globals(struct debug_info *info, const struct function_copy *copy, variable_vec *variables);

/* Looks in the copy's unit, and then in all others. */
bool debug_info__find_global(struct debug_info *info, const struct function_copy *copy, const char *name,
                             struct variable *variable);

struct type debug_info__result_type(struct debug_info *info, const struct function_copy *copy);

/* Whether `end` is the last parts of `path`. */
bool path_ends_in(const char *path, const char *end);
