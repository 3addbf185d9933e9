/* Attributes and trees of debugging information entries. For this folder only. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/base/base.h"

#define LONGEST_ORIGIN_CHAIN 16

const char *die__text(Dwarf_Die *die, unsigned int name);
u64 die__number(Dwarf_Die *die, unsigned int name, u64 otherwise);
bool die__follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target);

/*
 * Moves `die` along its abstract origins and specifications to the first entry that has the attribute, or to the
 * last. Returns `die`.
 */
Dwarf_Die *die__seek_holder(Dwarf_Die *die, unsigned int name);

/* The same on a copy, which lives until the end of the enclosing block. */
#define die__holder(die, name) die__seek_holder((Dwarf_Die[]){ *(die) }, name)
#define die__declaration(die) die__holder(die, DW_AT_hi_user) /* no entry has that, so this is the last */
#define die__inherited_text(die, name) die__text(die__holder(die, name), name)
#define die__inherited_number(die, name) die__number(die__holder(die, name), name, 0)

static inline bool die__has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* Returns whether to visit the entry's children too. */
typedef bool die_visitor(void *context, Dwarf_Die *die, int tag);

/* Visits what lies below `parent`, in preorder. */
void die__walk(Dwarf_Die *parent, die_visitor *visit, void *context);
