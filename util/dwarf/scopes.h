/*
 * The nesting of code: a file holds units, a unit holds functions, and a function holds inlined calls, which hold
 * more of them. Each level is read only when an address falls into it, so the work follows the hot code.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/arena.h"
#include "util/base/cursor.h"
#include "util/base/vec.h"
#include "util/symbol/symtab.h"

struct scope {
	void *entry; /* the two parts of a Dwarf_Die that find it again */
	Dwarf_CU *unit;
	const struct scope_table *inner; /* NULL until read */

	union {
		struct unit *details;            /* of a unit */
		const struct inlined_call *call; /* of an inlined call */
	};
};

struct scope_range {
	u64 start, end;
	u64 reach; /* the highest end so far, which bounds the search among ranges that overlap */
	struct scope *scope;
};

/* Immutable. */
struct scope_table {
	size_t count;
	struct scope_range ranges[];
};

/* What libdw cannot know of a unit of split.h. Zero for any other. */
struct range_lists {
	u64 base;            /* the skeleton's address, which ranges are relative to */
	struct cursor table; /* .debug_rnglists.dwo */
};

struct scope_builder {
	struct arena arena;
	u64 lowest_code; /* linkers leave the entries of discarded code in place, with addresses near zero */
	const struct symtab
		*live_code;       /* set where they may be further up too: gold keeps their offsets in the section */
	struct range_lists lists; /* of the unit that is being read */
	VEC(struct scope_range) ranges;
};

enum scope_search {
	FIND_FUNCTIONS,
	FIND_NESTED_FUNCTIONS, /* also inside types and other functions, which means reading the whole unit */
	FIND_INLINED_CALLS,
};

const struct scope_table *scope_builder__units(struct scope_builder *builder, Dwarf *dwarf);
const struct scope_table *scope_builder__children(struct scope_builder *builder, Dwarf_Die *parent,
                                                  enum scope_search search);
void scope_builder__free(struct scope_builder *builder);

/* The ranges that hold an address, the latest start first. Begin with a `previous` of NULL. */
const struct scope_range *scope_table__next(const struct scope_table *table, u64 address,
                                            const struct scope_range *previous);

static inline struct scope *scope_table__find(const struct scope_table *table, u64 address)
{
	const struct scope_range *range = scope_table__next(table, address, NULL);

	return range ? range->scope : NULL;
}

static inline Dwarf_Die scope__die(const struct scope *scope)
{
	return (Dwarf_Die){ .addr = scope->entry, .cu = scope->unit };
}
