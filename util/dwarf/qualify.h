/* Names of functions. gcc writes no linkage name for C++ with internal linkage, so those are spelled from the entries.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/hashmap.h"
#include "util/dwarf/entries.h"

/* Entries have no link to their parents. This remembers the children of those that a search went through. */
struct ancestry {
	struct arena arena;
	struct hashmap children_by_entry;
};

void ancestry__free(struct ancestry *ancestry);

const char *die__linkage_name(Dwarf_Die *function);
int die__language(Dwarf_Die *die);
bool is_cxx(int language);

/* The name with its namespaces, classes and enclosing functions, as a demangler would spell it. The caller frees it. */
char *die__qualified_name(Dwarf_Die *function, struct ancestry *ancestry);

/* The same with its parameters. */
char *die__signature(Dwarf_Die *function, struct ancestry *ancestry);
