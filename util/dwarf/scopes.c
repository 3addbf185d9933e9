#include "util/dwarf/scopes.h"

#include "util/base/sort.h"
#include "util/dwarf/entries.h"

/* Where a DWARF 5 split unit's list begins: its table has a header, and then offsets from the end of that. */
static ptrdiff_t list_offset(const struct scope_builder *builder, Dwarf_Die *die)
{
	struct cursor table = builder->lists.table;
	const bool wide = cursor__u32(&table) == UINT32_MAX;
	const u64 number = die__number(die, DW_AT_ranges, 0), header = wide ? 20 : 12;
	Dwarf_Attribute attribute;

	if (dwarf_whatform(dwarf_attr(die, DW_AT_ranges, &attribute)) != DW_FORM_rnglistx)
		return (ptrdiff_t)number;
	cursor__take(&table, header - sizeof(u32));
	cursor__take_array(&table, number, wide ? sizeof(u64) : sizeof(u32));
	return (ptrdiff_t)(header + (wide ? cursor__u64(&table) : cursor__u32(&table)));
}

static void add_scope(struct scope_builder *builder, Dwarf_Die *die)
{
	struct scope *scope = NULL;
	Dwarf_Addr base = 0, start, end;
	const bool is_listed = builder->lists.base && dwarf_hasattr(die, DW_AT_ranges);
	ptrdiff_t next = is_listed ? list_offset(builder, die) : 0;

	/* libdw takes the base from us only when it resumes a list, which offset 0 cannot ask for. */
	if (next)
		base = builder->lists.base;
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		if (is_listed && !base) {
			base = builder->lists.base;
			start += base;
			end += base;
		}
		if (start >= end || start < builder->lowest_code)
			continue;
		if (builder->live_code && dwarf_tag(die) != DW_TAG_inlined_subroutine &&
		    symtab__is_cut_by(builder->live_code, start, end))
			continue;
		if (!scope) {
			scope = arena__alloc(&builder->arena, sizeof(*scope));
			*scope = (struct scope){ .entry = die->addr, .unit = die->cu };
		}
		vec_push(&builder->ranges, (struct scope_range){ .start = start, .end = end, .scope = scope });
	}
}

static const struct scope_table *finish_table(struct scope_builder *builder)
{
	const size_t count = builder->ranges.count;
	struct scope_table *table = arena__alloc(&builder->arena, sizeof(*table) + count * sizeof(*table->ranges));
	auto_free struct keyed *order = xreallocarray(NULL, count + 1, sizeof(*order));
	u64 reach = 0;

	/* Backwards, so that among copies of one function the search meets the first, which linkers keep. */
	for (size_t i = 0; i < count; i++)
		order[count - 1 - i] = (struct keyed){ builder->ranges.items[i].start, i };
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++) {
		table->ranges[i] = builder->ranges.items[order[i].value];
		reach = MAX(reach, table->ranges[i].end);
		table->ranges[i].reach = reach;
	}
	table->count = count;
	builder->ranges.count = 0;
	return table;
}

const struct scope_table *scope_builder__units(struct scope_builder *builder, Dwarf *dwarf)
{
	Dwarf_Die die;
	u8 type;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL);) {
		/* libdw takes a DWARF 4 skeleton that has children, as rustc's have, for a split unit. */
		if (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile)
			add_scope(builder, &die);
	}
	return finish_table(builder);
}

static bool is_container(int tag, enum scope_search search)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return search != FIND_INLINED_CALLS;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	default:
		return search == FIND_NESTED_FUNCTIONS;
	}
}

struct scope_walk {
	struct scope_builder *builder;
	enum scope_search search;
};

static bool visit_scope(void *context, Dwarf_Die *die, int tag)
{
	const struct scope_walk *walk = context;
	const int wanted = walk->search == FIND_INLINED_CALLS ? DW_TAG_inlined_subroutine : DW_TAG_subprogram;

	if (tag == wanted && die__has_code(die))
		add_scope(walk->builder, die);
	return is_container(tag, walk->search);
}

const struct scope_table *scope_builder__children(struct scope_builder *builder, Dwarf_Die *parent,
                                                  enum scope_search search)
{
	die__walk(parent, visit_scope, &(struct scope_walk){ builder, search });
	return finish_table(builder);
}

void scope_builder__free(struct scope_builder *builder)
{
	arena__free(&builder->arena);
	vec_free(&builder->ranges);
}

const struct scope_range *scope_table__next(const struct scope_table *table, u64 address,
                                            const struct scope_range *previous)
{
	size_t after = previous ? (size_t)(previous - table->ranges) : 0;

	for (size_t high = previous ? 0 : table->count; after < high;) {
		const size_t middle = after + (high - after) / 2;

		if (table->ranges[middle].start <= address)
			after = middle + 1;
		else
			high = middle;
	}
	for (; after && table->ranges[after - 1].reach > address; after--) {
		if (address < table->ranges[after - 1].end)
			return &table->ranges[after - 1];
	}
	return NULL;
}
