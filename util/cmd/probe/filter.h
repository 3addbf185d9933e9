/* Globs joined by !, &, | and parentheses, as in "vfs_* & !*_write". */
#pragma once

#include "util/base/error.h"

int name_filter__check(const char *filter, struct error *err);

/* A glob holds when it matches either name. `other_name` may be NULL. */
bool name_filter__accepts(const char *filter, const char *name, const char *other_name);
