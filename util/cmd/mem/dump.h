/* mem report -D: a line for each memory access. */
#pragma once

#include "util/session/filter.h"

struct access_dump_options {
	const char *separator; /* NULL for a blank */
	bool physical, page_sizes;
};

int accesses__dump(struct session *session, const struct filter_options *filter,
                   const struct access_dump_options *options, struct error *err);
