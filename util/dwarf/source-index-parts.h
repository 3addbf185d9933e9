/* What the files behind source-index.h share. The functions need the index's lock. */
#pragma once

#include "util/dwarf/lines.h"
#include "util/dwarf/qualify.h"
#include "util/dwarf/source-index.h"
#include "util/dwarf/split.h"

struct unit {
	Dwarf_Die root; /* in the .dwo file, if there is one */
	const struct scope_table *nested_functions;
	const struct line_table *lines;
	struct range_lists lists;
	bool listed_definitions, listed_copies;
};

/* What describes a symbol's code. */
struct owner {
	struct scope *unit, *function;
	struct line_hint hint;
	bool is_unknown; /* only another function's entries are left, which say nothing true of this one */
};

/* Pointers that start as NULL are set once, under the lock, which also covers every call of libdw. */
struct source_index {
	pthread_mutex_t lock;
	struct dso *dso;
	struct dwarf_reader main, shared; /* the second is dwz's */
	struct scope_builder builder;
	const struct scope_table *units;
	VEC(struct line_table *) line_tables;
	struct split_units split;
	bool warned_of_split_unit;

	struct symtab module_symbols; /* the file's own, for a kernel module */
	const struct symtab *symbols;
	const struct owner **owners; /* by symbol */
	bool linker_folds;           /* it may have folded functions, and voided the entries of all but one */
	struct hashmap definitions, copy_by_origin;
	struct ancestry ancestry;

	struct hashmap function_by_origin;
	struct interner names;
	VEC(const struct symbol *) function_by_name;
};

struct unit *source_index__enter_unit(struct source_index *index, struct scope *unit);
const struct scope_table *source_index__read_scopes(struct source_index *index, const struct unit *unit,
                                                    Dwarf_Die *parent, enum scope_search search);
const struct scope_table *source_index__functions(struct source_index *index, struct scope *unit,
                                                  enum scope_search search);

/* Its unit is NULL when no function begins with the symbol. */
const struct owner *source_index__owner(struct source_index *index, const struct symbol *symbol);

const struct symbol *source_index__inlined_function(struct source_index *index, struct scope *unit, Dwarf_Die *call);
