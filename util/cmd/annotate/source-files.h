/* The text of source files, each read once. */
#pragma once

#include "util/base/interner.h"
#include "util/base/source-text.h"

struct source_file {
	const char *path;    /* as the debug information has it */
	const char *problem; /* why it has no lines, or NULL */
	struct source_text text;
};

/* Zeroed, apart from the options, it is empty. */
struct source_files {
	const char *prefix; /* put before each path, once `prefix_strip` of its first parts are gone */
	int prefix_strip;

	struct interner paths;
	VEC(struct source_file *) files;
};

/* Looks under `symfs` first, if that is not NULL. */
const struct source_file *source_files__get(struct source_files *files, const char *path, const char *symfs);
void source_files__free(struct source_files *files);

/* Counts from 1. NULL when the file has no such line. */
static inline const char *source_file__line(const struct source_file *file, u32 number)
{
	return source_text__line(&file->text, number);
}
