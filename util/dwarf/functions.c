/* The copies of functions, by name and by address. */
#include "util/dwarf/debug-info-parts.h"
#include "util/dwarf/qualify.h"

static bool has_namespaces(Dwarf_Die *die)
{
	Dwarf_Die unit;
	const int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));

	return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11;
}

/* Entries have no link to their parents, but lie in preorder. */
static void put_enclosing_names(Dwarf_Die *die, struct outbuf *out)
{
	Dwarf_Die at, next;

	for (dwarf_diecu(die, &at, NULL, NULL); !dwarf_child(&at, &at);) {
		while (!dwarf_siblingof(&at, &next) && next.addr <= die->addr)
			at = next;
		if (at.addr >= die->addr)
			return;

		const char *name = die__inherited_text(&at, DW_AT_name);

		if (name || dwarf_tag(&at) == DW_TAG_namespace)
			outbuf__printf(out, "%s::", name ?: "(anonymous namespace)");
	}
}

char *die__full_name(Dwarf_Die *die)
{
	const char *mangled =
		die__inherited_text(die, DW_AT_linkage_name) ?: die__inherited_text(die, DW_AT_MIPS_linkage_name);
	Dwarf_Die *named = die__holder(die, DW_AT_name);
	struct outbuf name = { 0 };

	/* In C a linkage name is an alias for the linker, such as libc's __GI_puts. */
	if (mangled && (starts_with(mangled, "_Z") || starts_with(mangled, "_R")))
		return xstrdup(mangled);
	if (!mangled && has_namespaces(named))
		put_enclosing_names(named, &name);
	outbuf__puts(&name, die__text(named, DW_AT_name) ?: "");
	return outbuf__string(&name);
}

static u64 entry_address(Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	return !dwarf_entrypc(die, &start) || dwarf_ranges(die, 0, &base, &start, &end) > 0 ? start : 0;
}

static bool is_live(const struct debug_info *info, Dwarf_Die *die)
{
	const u64 start = entry_address(die);

	return start >= info->builder.lowest_code && start < UINT64_MAX - 1;
}

const struct function_copy *debug_info__copy(struct debug_info *info, Dwarf_Die *die)
{
	struct function_copy *copy = hashmap__get(&info->copy_by_entry, (uintptr_t)die->addr, 0).pointer;

	if (copy || !is_live(info, die))
		return copy;

	auto_free char *name = die__full_name(die);
	auto_free char *readable = demangle(name);

	copy = arena__alloc(&info->builder.arena, sizeof(*copy));
	*copy = (struct function_copy){
		.name = arena__strdup(&info->builder.arena, readable ?: name),
		.file = debug_info__file(info, die__holder(die, DW_AT_decl_file), DW_AT_decl_file),
		.line = (u32)die__inherited_number(die, DW_AT_decl_line),
		.start = entry_address(die),
		.is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine,
		.entry = die->addr,
		.unit = die->cu,
	};
	hashmap__slot(&info->copy_by_entry, (uintptr_t)die->addr, 0)->pointer = copy;
	return copy;
}

struct function_search {
	struct debug_info *info;
	const struct name_pattern *pattern;
	struct hashmap match_by_origin; /* one more than the enum */
	enum name_match best;
	copy_vec *copies;
	struct ancestry *ancestry; /* when the pattern has parameters */
};

static enum name_match match_function(struct function_search *search, Dwarf_Die *die)
{
	Dwarf_Die origin;

	if (!die__follow(die, DW_AT_abstract_origin, &origin))
		origin = *die;

	union hashmap_value *known = hashmap__slot(&search->match_by_origin, (uintptr_t)origin.addr, 0);

	if (!known->number) {
		const char *plain = die__inherited_text(&origin, DW_AT_name);
		auto_free char *name =
			plain && name_pattern__may_end_in(search->pattern, plain) ? die__full_name(&origin) : NULL;

		if (name && search->ancestry && !die__linkage_name(&origin)) {
			free(name);
			name = die__signature(&origin, search->ancestry);
		}
		known->number = 1 + (name ? name_pattern__match(search->pattern, name) : NAME_DIFFERS);
	}
	return known->number - 1;
}

/* GCC splits off a function's tail and may inline that again, as a call from the function's own name. */
static bool is_rejoined_tail(Dwarf_Die *call)
{
	const u64 column = die__number(call, DW_AT_call_column, 0);

	return column && column == die__inherited_number(call, DW_AT_decl_column) &&
	       die__number(call, DW_AT_call_line, 0) == die__inherited_number(call, DW_AT_decl_line) &&
	       die__number(call, DW_AT_call_file, 0) == die__inherited_number(call, DW_AT_decl_file);
}

static bool visit_function(void *context, Dwarf_Die *die, int tag)
{
	struct function_search *search = context;

	if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type)
		return has_namespaces(die);
	if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
		return tag == DW_TAG_namespace || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		       tag == DW_TAG_catch_block;
	if (!die__has_code(die))
		return true;
	if (tag == DW_TAG_subprogram && !is_live(search->info, die))
		return false;

	const enum name_match match = match_function(search, die);
	const struct function_copy *copy =
		match && match >= search->best && !is_rejoined_tail(die) ? debug_info__copy(search->info, die) : NULL;

	if (copy) {
		if (match > search->best)
			search->copies->count = 0;
		search->best = match;
		vec_push(search->copies, copy);
	}
	return true;
}

enum name_match debug_info__find_functions(struct debug_info *info, const struct name_pattern *pattern,
                                           copy_vec *copies)
{
	struct function_search search = { .info = info, .pattern = pattern, .copies = copies };
	auto_struct(ancestry) ancestry = { 0 };

	search.ancestry = signature_length(pattern->text) ? &ancestry : NULL;
	vec_for_each(unit, &info->units)
		die__walk(&(*unit)->root, visit_function, &search);
	hashmap__free(&search.match_by_origin);
	return search.best;
}

struct address_search {
	struct debug_info *info;
	u64 address;
	copy_vec *copies;
};

static bool visit_inlined(void *context, Dwarf_Die *die, int tag)
{
	const struct address_search *search = context;

	if (tag != DW_TAG_inlined_subroutine)
		return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;

	/* GCC's entry point may lie outside the ranges. */
	if (dwarf_haspc(die, search->address) <= 0 && entry_address(die) != search->address)
		return false;

	const struct function_copy *copy = debug_info__copy(search->info, die);

	if (copy)
		vec_push(search->copies, copy);
	return true;
}

void debug_info__inlined_at(struct debug_info *info, const struct function_copy *outer, u64 address, copy_vec *copies)
{
	Dwarf_Die die = function_copy__die(outer);

	die__walk(&die, visit_inlined, &(struct address_search){ info, address, copies });
}

static const struct scope *find_function(struct debug_info *info, u64 address)
{
	if (!info->units_by_address)
		info->units_by_address = scope_builder__units(&info->builder, info->main.dwarf);

	const struct scope *scope = scope_table__find(info->units_by_address, address);

	if (!scope)
		return NULL;

	struct debug_unit *unit = debug_info__unit(info, scope->unit);

	if (!unit->functions)
		unit->functions = scope_builder__children(&info->builder, &unit->root, FIND_NESTED_FUNCTIONS);
	return scope_table__find(unit->functions, address);
}

void debug_info__copies_at(struct debug_info *info, u64 address, copy_vec *copies)
{
	const struct scope *function = find_function(info, address);

	if (!function)
		return;

	Dwarf_Die die = scope__die(function);
	const struct function_copy *copy = debug_info__copy(info, &die);

	if (copy) {
		vec_push(copies, copy);
		debug_info__inlined_at(info, copy, address, copies);
	}
}
