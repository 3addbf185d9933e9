/* A comparison of recordings as text. */
#pragma once

#include "ui/columns.h"
#include "util/hist/diff.h"

int diff__print(const struct diff *diff, const struct text_style *style, struct error *err);

/* Names on stderr each row, shown or not, whose share rose significantly by more than `points`. Returns how many. */
size_t diff__print_rises(const struct diff *diff, double points);
