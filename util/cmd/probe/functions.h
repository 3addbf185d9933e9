/* Functions by name, in the symbols and in the debug information. */
#pragma once

#include "util/cmd/probe/sites.h"

/* Finds the entry of at least one. */
int find_function_entries(probe_sites *sites, struct probe_target *target, const struct probe_point *point,
                          bool with_inlined, struct arena *arena, struct error *err);

/* Whether calls enter there: it is code, and not a part that the compiler split off. */
bool is_function_entry(const struct probe_target *target, const struct symbol *symbol);

/* Readable, without the marks of a symbol version or of a compiler's clone. The caller frees it. */
char *function_name_of(const struct symbol *symbol);

/* Adds the site unless the same is there already. */
void probe_sites__add(probe_sites *sites, struct probe_site site);
