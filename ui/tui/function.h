/* What any view can do with the function that is selected, and the view of its callers and callees. */
#pragma once

#include "ui/tui/view.h"

/* The samples that a view passes on to the next. */
struct view_scope {
	u32 series;
	struct zoom zoom;
};

/* clang-format off */
#define FUNCTION_HELP \
	{ "a", "Annotate the function" }, \
	{ "x", "Its callers and callees" }, \
	{ "n", "Its whole name and its binary" }
/* clang-format on */

#define NO_STACKS_MESSAGE "There are no call graphs. Sample with -g or --call-graph dwarf."

/* Handles the keys of FUNCTION_HELP. `location` is NULL when no function is selected. */
bool open_function(struct browser *browser, const struct view_scope *scope, const struct location *location, int key);
