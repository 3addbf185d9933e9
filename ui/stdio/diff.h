/* A comparison of recordings as text. */
#pragma once

#include "ui/columns.h"
#include "util/cmd/diff/diff.h"

/* With a limit, it names on stderr each row, shown or not, that rose significantly by more, and returns how many. */
ssize_t diff__print(const struct diff *diff, const struct text_style *style, struct error *err);
