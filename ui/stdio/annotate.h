/* The sampled functions of a report, each as its instructions or its source. */
#pragma once

#include "util/cmd/annotate/annotation.h"
#include "util/report/report.h"

struct annotate_style {
	bool color;
	bool compact; /* as the browser shows it */
	bool summary; /* the hottest lines come first */
	bool skip_missing;
};

/* Warns about functions that cannot be shown, and fails if none can. */
int annotations__print(const struct report *report, const struct annotate_options *options,
                       const struct annotate_style *style, struct error *err);

/* For a screen: only the instructions that have samples, each under its source line. */
void annotation__format_sampled(const struct annotation *annotation, bool color, struct outbuf *out);
