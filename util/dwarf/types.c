/* The methods of struct type for DWARF. No entry means void, and `number` counts an array's dimensions that are used
 * up. */
#include "util/dwarf/debug-info-parts.h"

#define DEEPEST_TYPE 32

static Dwarf_Die die_of(const struct type *type)
{
	return (Dwarf_Die){ .addr = type->entry, .cu = type->unit };
}

static int tag_of(const struct type *type)
{
	Dwarf_Die die = die_of(type);

	return die.addr ? dwarf_tag(&die) : DW_TAG_invalid;
}

static struct type referred_type(const struct type *type)
{
	Dwarf_Die die = die_of(type);

	return debug_info__type_of(type->source, &die);
}

static bool is_qualifier(int tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
	       tag == DW_TAG_atomic_type;
}

static bool is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

struct definition_search {
	const char *name, *full_name;
	Dwarf_Die found;
};

static bool visit_definition(void *context, Dwarf_Die *die, int tag)
{
	struct definition_search *search = context;
	const char *name = is_record(tag) ? die__text(die, DW_AT_name) : NULL;

	if (name && !search->found.addr && !strcmp(name, search->name) && !dwarf_hasattr(die, DW_AT_declaration)) {
		auto_free char *full_name = die__full_name(die);

		if (!strcmp(full_name, search->full_name))
			search->found = *die;
	}
	return tag == DW_TAG_namespace;
}

/* A unit that only passes a pointer on has just the record's name. */
static void complete(struct type *type)
{
	const struct debug_info *info = type->source;
	Dwarf_Die die = die_of(type);

	if (!dwarf_hasattr(&die, DW_AT_declaration) || !die__text(&die, DW_AT_name))
		return;

	auto_free char *full_name = die__full_name(&die);
	struct definition_search search = { .name = die__text(&die, DW_AT_name), .full_name = full_name };

	for (size_t i = 0; i < info->units.count && !search.found.addr; i++)
		die__walk(&info->units.items[i]->root, visit_definition, &search);
	if (search.found.addr) {
		type->entry = search.found.addr;
		type->unit = search.found.cu;
	}
}

static struct type peel(struct type type)
{
	for (int i = 0; i < DEEPEST_TYPE && (tag_of(&type) == DW_TAG_typedef || is_qualifier(tag_of(&type))); i++)
		type = referred_type(&type);
	if (is_record(tag_of(&type)))
		complete(&type);
	return type;
}

/* Of the dimensions that are left. The number of elements is zero when it is not fixed. */
static u32 count_dimensions(const struct type *array, u64 *elements)
{
	Dwarf_Die die = die_of(array), range;
	u32 seen = 0;

	*elements = 1;
	for (int status = dwarf_child(&die, &range); !status; status = dwarf_siblingof(&range, &range)) {
		if (seen++ >= array->number)
			*elements *= die__number(&range, DW_AT_count,
			                         die__number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
	}
	return seen - array->number;
}

static struct type_shape shape_at_depth(const struct type *declared, int depth)
{
	const struct type type = peel(*declared);
	const int tag = depth < DEEPEST_TYPE ? tag_of(&type) : DW_TAG_invalid;

	if (tag == DW_TAG_invalid)
		return (struct type_shape){ 0 };

	Dwarf_Die die = die_of(&type), unit;
	struct type_shape shape = { .size = die__number(&die, DW_AT_byte_size, 0), .element = referred_type(&type) };
	const u64 encoding = die__number(&die, DW_AT_encoding, 0);
	u8 pointer_size = 0;
	u64 elements;

	if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) {
		shape.kind = encoding == DW_ATE_float || encoding == DW_ATE_complex_float ? TYPE_FLOAT : TYPE_INTEGER;
		shape.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ||
		                  shape_at_depth(&shape.element, depth + 1).is_signed;
	} else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
		dwarf_diecu(&die, &unit, &pointer_size, NULL);
		shape.kind = tag == DW_TAG_pointer_type ? TYPE_POINTER : TYPE_REFERENCE;
		shape.size = pointer_size;
	} else if (tag == DW_TAG_array_type) {
		const u64 element_size = shape_at_depth(&shape.element, depth + 1).size;

		if (count_dimensions(&type, &elements) > 1) {
			shape.element = type;
			shape.element.number++;
		}
		shape.kind = TYPE_ARRAY;
		shape.size = elements * element_size;
	} else if (is_record(tag)) {
		shape.kind = TYPE_RECORD;
	}
	return shape;
}

static struct type_shape shape_of(const struct type *type)
{
	return shape_at_depth(type, 0);
}

/* Fails for a static member, and for a virtual base class, whose place is computed. */
static bool describe_member(const struct type *record, Dwarf_Die *die, struct member *member)
{
	const u64 offset = dwarf_hasattr(die, DW_AT_data_member_location)
	                           ? die__number(die, DW_AT_data_member_location, UINT64_MAX)
	                           : 0;

	*member = (struct member){
		.type = debug_info__type_of(record->source, die),
		.bit_offset = die__number(die, DW_AT_data_bit_offset, offset * 8),
		.bits = (u32)die__number(die, DW_AT_bit_size, 0),
	};

	/* The older form counts from the container's highest bit. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		member->bit_offset += die__number(die, DW_AT_byte_size, shape_of(&member->type).size) * 8 -
		                      die__number(die, DW_AT_bit_offset, 0) - member->bits;
	return offset != UINT64_MAX && !dwarf_hasattr(die, DW_AT_declaration);
}

static bool find_at_depth(const struct type *declared, struct suggestion *name, struct member *member, int depth)
{
	const struct type record = peel(*declared);
	Dwarf_Die die = die_of(&record), child;
	bool is_inherited = false;

	if (depth > DEEPEST_TYPE || !is_record(tag_of(&record)))
		return false;
	for (int status = dwarf_child(&die, &child); !status; status = dwarf_siblingof(&child, &child)) {
		const char *own = die__text(&child, DW_AT_name);
		struct member outer;

		if ((dwarf_tag(&child) != DW_TAG_member && dwarf_tag(&child) != DW_TAG_inheritance) ||
		    !describe_member(&record, &child, &outer))
			continue;
		if (own && !strcmp(own, name->typed)) {
			*member = outer;
			return true;
		}
		if (own) {
			suggestion__consider(name, own);
		} else if (!is_inherited && find_at_depth(&outer.type, name, member, depth + 1)) {
			member->bit_offset += outer.bit_offset;
			is_inherited = true;
		}
	}
	return is_inherited;
}

static bool find_member(const struct type *type, struct suggestion *name, struct member *member)
{
	return find_at_depth(type, name, member, 0);
}

static void format_at_depth(const struct type *type, struct outbuf *out, int depth)
{
	const int tag = depth < DEEPEST_TYPE ? tag_of(type) : DW_TAG_invalid;
	Dwarf_Die die = die_of(type);

	if (tag == DW_TAG_invalid || tag == DW_TAG_subroutine_type) {
		outbuf__puts(out, tag == DW_TAG_invalid ? "void" : "(function_type)");
		return;
	}

	const char *name = die__text(&die, DW_AT_name);
	const struct type inner = referred_type(type);

	if (name || is_record(tag) || tag == DW_TAG_enumeration_type) {
		outbuf__puts(out, tag == DW_TAG_structure_type     ? "struct "
		                  : tag == DW_TAG_union_type       ? "union "
		                  : tag == DW_TAG_enumeration_type ? "enum "
		                                                   : "");
		outbuf__puts(out, name ?: "{...}");
		return;
	}
	format_at_depth(&inner, out, depth + 1);
	if (!is_qualifier(tag))
		outbuf__puts(out, tag == DW_TAG_array_type ? "[]" : tag == DW_TAG_pointer_type ? "*" : "&");
}

static void format(const struct type *type, struct outbuf *out)
{
	format_at_depth(type, out, 0);
}

struct type debug_info__type_of(struct debug_info *info, Dwarf_Die *die)
{
	static const struct type_methods methods = { shape_of, find_member, format };
	struct type type = { .methods = &methods, .source = info };
	Dwarf_Die target, defined;

	if (!die__follow(die__holder(die, DW_AT_type), DW_AT_type, &target))
		return type;
	if (die__follow(&target, DW_AT_signature, &defined))
		target = defined;
	type.entry = target.addr;
	type.unit = target.cu;
	return type;
}
