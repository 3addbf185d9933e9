/* Functions without a symbol, as the entries of .eh_frame bound them. Nothing is read until an address needs it. */
#pragma once

#include "util/symbol/dso.h"

/* How far into its function the offset lies; zero when no entry covers it. It takes no lock. `dso` may be NULL. */
u32 dso__unnamed_offset(struct dso *dso, u64 offset, bool is_return);

/* The same, and narrows `reach` to the function. */
u32 dso__unnamed_offset_with_reach(struct dso *dso, u64 offset, bool is_return, struct reach *reach);

/* A symbol that stands in for that function, named as its row is: by its start. NULL when no entry covers it. */
const struct symbol *dso__unnamed_function(struct dso *dso, u64 offset);
