/* What the files behind debug-info.h share. */
#pragma once

#include "util/base/hashmap.h"
#include "util/dwarf/debug-info.h"
#include "util/dwarf/entries.h"
#include "util/dwarf/lines.h"
#include "util/dwarf/reader.h"
#include "util/dwarf/scopes.h"

struct debug_unit {
	Dwarf_Die outer, root; /* they differ when the unit is in a .dwo file */
	struct line_table *lines;
	const struct scope_table *functions;
};

struct debug_info {
	struct dwarf_reader main, shared; /* the second is dwz's */
	Dwarf_CFI *eh_frame;
	struct scope_builder builder; /* its arena holds all our results */
	const struct scope_table *units_by_address;
	VEC(struct debug_unit *) units;
	struct hashmap unit_by_handle, copy_by_entry;
};

struct debug_unit *debug_info__unit(struct debug_info *info, Dwarf_CU *handle);
const struct line_table *debug_info__line_table(struct debug_info *info, struct debug_unit *unit);

/* The path for DW_AT_decl_file or DW_AT_call_file, or NULL. */
const char *debug_info__file(struct debug_info *info, Dwarf_Die *die, unsigned int attribute);

/* NULL for code that the linker discarded. */
const struct function_copy *debug_info__copy(struct debug_info *info, Dwarf_Die *die);

/* Appends the copies inlined into `outer` that hold an address, outermost first. */
void debug_info__inlined_at(struct debug_info *info, const struct function_copy *outer, u64 address, copy_vec *copies);

/* The mangled name or, failing that, the name with its namespaces and classes. The caller frees it. */
char *die__full_name(Dwarf_Die *die);

static inline Dwarf_Die function_copy__die(const struct function_copy *copy)
{
	return (Dwarf_Die){ .addr = copy->entry, .cu = copy->unit };
}

/* The DW_AT_type of an entry. */
struct type debug_info__type_of(struct debug_info *info, Dwarf_Die *die);

/* Fills in the pieces of a variable. `function` is the subprogram whose frame it is in, and NULL for a global. */
void debug_info__locate(struct debug_info *info, Dwarf_Die *die, Dwarf_Die *function, u64 address,
                        struct variable *variable);

/* Whether the place given for a parameter holds it only once the prologue has run. */
bool parameter_needs_prologue(Dwarf_Die *parameter, Dwarf_Die *function);
