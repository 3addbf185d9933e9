/* perf flame: from recordings to a flame graph in a file. */
#pragma once

#include "util/cmd/flame/page.h"
#include "util/session/analysis.h"

struct flame_request {
	string_vec inputs;    /* none means the default recording */
	const char *baseline; /* optional */
	const char *event;    /* optional: the one to draw */
	enum tristate off_cpu;
	struct filter_options filter;
	bool no_inlines;
	const char *output;
	const struct flame_format *format;
	struct page_options page;
};

/* Sets the format by the ending of the output; "-" is stdout, and takes folded stacks. Fails if it cannot be written.
 */
int flame_request__check_output(struct flame_request *request, struct error *err);

/* Reads every input and writes the output. The caller deletes `profile`, even on failure. */
int flame_request__run(const struct flame_request *request, struct analysis *analysis, struct profile **profile,
                       struct error *err);

/* Fills the flame's `events`, `event` and `waits`, and `uses`, which has room for each series. */
int flame__choose_events(struct flame *flame, const struct flame_request *request, const struct dsos *dsos,
                         struct series_use *uses, struct error *err);
