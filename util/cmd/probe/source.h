/* Finding source files, and lines in them. */
#pragma once

#include "util/base/error.h"
#include "util/base/source-text.h"

/* With a `folder`, looks there first, for ever fewer of the last parts of `path`. */
int source_text__find(struct source_text *source, const char *path, const char *folder, struct error *err);

/* Blanks count in neither. */
bool source_text__line_matches(const struct source_text *source, u32 line, const char *glob);
