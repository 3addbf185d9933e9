/* top --stdio. */
#pragma once

#include "ui/columns.h"
#include "util/cmd/top/top.h"

struct annotate_options;

struct top_text_options {
	const struct annotate_options *annotate;
	const struct text_style *style;
	int entries;           /* zero for as many as fit */
	const char *annotated; /* the function to annotate instead of showing rows; may be NULL */
};

/* Prints each update until the user quits. */
int top__print(struct top *top, const struct top_text_options *options, struct error *err);
