/* The three forms of a flame graph, and the file that one goes to. */
#pragma once

#include "util/base/destination.h"
#include "util/export/flame.h"

/* By the ending of `path`; "-" is stdout, and takes folded stacks. Also fails if the file could not be written. */
int flame__check_output(const char *path, enum flame_form *form, struct error *err);

/* A regular file keeps its old contents until the new ones are whole. */
int flame__write(const struct flame *flame, const char *path, struct error *err);

/* Text on its way to a file. After a failure the rest is dropped. */
struct flame_output {
	struct outbuf text;
	struct destination to;
	struct error *err;
	bool failed;
};

void flame_output__flush(struct flame_output *output);

/* Call it now and then, to keep the buffer in the cache. */
static inline void flame_output__drain(struct flame_output *output)
{
	if (output->text.size >= 256 * 1024)
		flame_output__flush(output);
}

void flame__format_html(const struct flame *flame, struct flame_output *output);
void flame__format_svg(const struct flame *flame, struct flame_output *output);
void flame__format_folded(const struct flame *flame, struct flame_output *output);
