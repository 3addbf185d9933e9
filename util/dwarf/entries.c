#include "util/dwarf/entries.h"

#define DEEPEST_ENTRY 256

const char *die__text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

u64 die__number(Dwarf_Die *die, unsigned int name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? otherwise : number;
}

bool die__follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, name, &attribute))
		return false;

	/* libdw 0.188 would look for these in the wrong file. The form that they replaced has the same encoding. */
	if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8)
		attribute.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&attribute, target);
}

Dwarf_Die *die__seek_holder(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Die next;

	for (int hops = 0; hops < LONGEST_ORIGIN_CHAIN && !dwarf_hasattr(die, name); hops++) {
		if (!die__follow(die, DW_AT_abstract_origin, &next) && !die__follow(die, DW_AT_specification, &next))
			break;
		*die = next;
	}
	return die;
}

/*
 * Returns the null entry that ends the children, if that was reached. Going on from there saves reading a container
 * twice: LLVM writes no links to siblings.
 */
static u8 *walk_children(Dwarf_Die *parent, die_visitor *visit, void *context, int depth)
{
	Dwarf_Die die, next;

	if (depth > DEEPEST_ENTRY || dwarf_child(parent, &die))
		return NULL;
	for (int tag; (tag = dwarf_tag(&die)) != DW_TAG_invalid; die = next) {
		u8 *end = visit(context, &die, tag) ? walk_children(&die, visit, context, depth + 1) : NULL;
		int status = 0;

		if (end)
			next = (Dwarf_Die){ .addr = end + 1, .cu = die.cu };
		else
			status = dwarf_siblingof(&die, &next);
		if (status)
			return status > 0 ? next.addr : NULL;
	}
	return die.addr;
}

void die__walk(Dwarf_Die *parent, die_visitor *visit, void *context)
{
	walk_children(parent, visit, context, 0);
}
