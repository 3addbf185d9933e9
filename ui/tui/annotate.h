/* The browser's view of one function's instructions and source. */
#pragma once

#include "ui/tui/view.h"

/* Opens the function of `location`, with a column for each series in the table that starts with `series`. */
int browser__annotate(struct browser *browser, u32 series, const struct location *location, struct error *err);
