/* The function table of a Go binary, and the symbols that come from it. */
#pragma once

#include "util/runtime/go/pclntab.h"
#include "util/symbol/dso.h"

/* NULL for any other binary, which pays one look at its section names. */
const struct pclntab *dso__go_table(struct dso *dso);

void pclntab__read_symbols(const struct pclntab *table, struct symtab *symtab);

/* The symbol for the `inlined` of one of the DSO's go_frames. */
const struct symbol *dso__go_inlined_function(struct dso *dso, const char *name);
