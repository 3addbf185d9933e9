/* A source file, split into lines. A zeroed one is empty. */
#pragma once

#include "util/base/vec.h"

struct source_text {
	char *bytes;
	VEC(const char *) lines; /* without their ends or a byte order mark */
	s64 modified_at;
};

/* Debug information can name any file, so one that is empty, huge or not regular fails too. Sets errno. */
int source_text__read(struct source_text *source, const char *path);
void source_text__free(struct source_text *source);

/* Counts from 1. NULL when the file has no such line. */
static inline const char *source_text__line(const struct source_text *source, u64 number)
{
	return number && number <= source->lines.count ? source->lines.items[number - 1] : NULL;
}
