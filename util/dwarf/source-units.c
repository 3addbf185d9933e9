/* The functions of a unit, which may lie in a split file. */
#include "util/base/error.h"
#include "util/dwarf/source-index-parts.h"

struct unit *source_index__enter_unit(struct source_index *index, struct scope *unit)
{
	if (unit->details)
		return unit->details;

	struct unit *details = unit->details = arena__zalloc(&index->builder.arena, sizeof(*details));

	details->root = scope__die(unit);
	if (!split_units__enter(&index->split, &details->root, &details->lists) && !index->warned_of_split_unit) {
		index->warned_of_split_unit = true;
		pr_warning(
			"%s: inline frames will be missing, because its .dwo files are absent or from another build. "
			"Put them back in the build folder, or put them or their .dwp package beside the binary.",
			index->dso->identity.path);
	}
	return details;
}

const struct scope_table *source_index__read_scopes(struct source_index *index, const struct unit *unit,
                                                    Dwarf_Die *parent, enum scope_search search)
{
	index->builder.lists = unit->lists;
	return scope_builder__children(&index->builder, parent, search);
}

const struct scope_table *source_index__functions(struct source_index *index, struct scope *unit,
                                                  enum scope_search search)
{
	struct unit *details = source_index__enter_unit(index, unit);
	const struct scope_table **table = search == FIND_FUNCTIONS ? &unit->inner : &details->nested_functions;

	if (!*table)
		__atomic_store_n(table, source_index__read_scopes(index, details, &details->root, search),
		                 __ATOMIC_RELEASE);
	return *table;
}
