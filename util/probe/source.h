/* The text of source files. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

struct source_text {
	char *bytes;
	VEC(const char *) lines; /* line 1 is the first */
};

/* With a `folder`, looks there first, for ever fewer of the last parts of `path`. */
int source_text__read(struct source_text *source, const char *path, const char *folder, struct error *err);
void source_text__free(struct source_text *source);

/* Blanks count in neither. */
bool source_text__line_matches(const struct source_text *source, u32 line, const char *glob);
