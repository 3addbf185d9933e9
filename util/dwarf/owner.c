/*
 * Which function of the debug information a symbol stands for. Several may claim its addresses: those that a compiler
 * or linker folded into one, and those that a linker discarded.
 */
#include "util/base/text.h"
#include "util/dwarf/source-index-parts.h"

enum claim {
	CLAIM_NONE,
	CLAIM_OTHER,    /* it has this code, but is another function than the symbol */
	CLAIM_ALIAS,    /* it has this code, under what may be another name of the same function */
	CLAIM_TEMPLATE, /* the names are equal but for template arguments, whose spelling varies */
	CLAIM_OVERLOAD,
	CLAIM_EXACT,
};

/* Without a clone's suffix or a version. */
static size_t stem_length(const char *name)
{
	return strcspn(name, ".@");
}

/* Removes template arguments, parameters, closures, ABI tags and any suffix. */
static void strip_brackets(char *name)
{
	char *kept = name;

	for (int depth = 0; *name && (depth || *name != '.'); name++) {
		depth += !!strchr("<({[", *name);
		if (!depth)
			*kept++ = *name;
		depth -= depth && strchr(">)}]", *name);
	}
	*kept = '\0';
}

static enum claim compare_names(Dwarf_Die *function, const struct symbol *symbol, struct ancestry *ancestry)
{
	const char *linkage = die__linkage_name(function);
	auto_free char *wanted = demangle(symbol->raw_name);

	if (!wanted)
		return CLAIM_ALIAS;

	auto_free char *name = linkage ? demangle(linkage) : die__qualified_name(function, ancestry);

	if (!name)
		return CLAIM_ALIAS;

	const char *suffix = after_prefix(wanted, name);

	if (suffix && !stem_length(suffix))
		return CLAIM_OVERLOAD;
	if (linkage)
		return CLAIM_OTHER;
	strip_brackets(wanted);
	strip_brackets(name);

	/* -g1 and -gline-tables-only write no scopes. */
	const char *last = strrchr(wanted, ':');

	return !strcmp(wanted, name) || (last && !strcmp(last + 1, name)) ? CLAIM_TEMPLATE : CLAIM_OTHER;
}

/* For a function that begins where the symbol does, and has `size` bytes there. */
static enum claim function_claim(Dwarf_Die *function, u64 size, const struct symbol *symbol, struct ancestry *ancestry)
{
	const char *name = die__linkage_name(function) ?: die__inherited_text(function, DW_AT_name);
	const char *suffix = name ? after_prefix(symbol->raw_name, name) : NULL;

	if (suffix && !stem_length(suffix))
		return CLAIM_EXACT;
	if (!(symbol->flags & SYMBOL_SHARED))
		return size == symbol->size ? CLAIM_OVERLOAD : CLAIM_NONE;
	return compare_names(function, symbol, ancestry);
}

static u64 hash_stem(const char *name)
{
	return hash_bytes(name, stem_length(name)) | 1;
}

static uintptr_t folding_scope(const struct source_index *index, const struct scope *unit)
{
	return index->linker_folds ? 0 : (uintptr_t)unit;
}

static void list_definitions(struct source_index *index, struct scope *unit)
{
	struct unit *details = source_index__enter_unit(index, unit);
	Dwarf_Die die;

	if (details->listed_definitions)
		return;
	details->listed_definitions = true;
	for (int status = dwarf_child(&details->root, &die); !status; status = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration))
			continue;

		const char *name = die__linkage_name(&die) ?: die__inherited_text(&die, DW_AT_name);

		if (name)
			hashmap__slot(&index->definitions, hash_stem(name), folding_scope(index, unit))->number = 1;
	}
}

/* Tells a folded C function from an alias, which has no entry. A compiler folds within a unit, a linker across all. */
static bool has_own_entry(struct source_index *index, struct scope *unit, const struct symbol *symbol)
{
	if (!index->linker_folds)
		list_definitions(index, unit);
	else if (!index->definitions.count)
		for (size_t i = 0; i < index->units->count; i++)
			list_definitions(index, index->units->ranges[i].scope);
	return hashmap__get(&index->definitions, hash_stem(symbol->raw_name), folding_scope(index, unit)).number;
}

/* -gline-tables-only declares nothing, but gives the lines of inlined calls. */
static struct line_hint hint_for(Dwarf_Die *function)
{
	const u32 declared = (u32)die__inherited_number(function, DW_AT_decl_line);
	Dwarf_Die call;

	if (declared || dwarf_child(function, &call))
		return (struct line_hint){ .line = declared };
	return (struct line_hint){ (u32)die__number(&call, DW_AT_call_line, 0), true };
}

/* Only a function with a range that begins with the symbol can be it: others were discarded, and lie over it. */
static void weigh_claims(struct source_index *index, const struct symbol *symbol, struct scope *unit,
                         enum scope_search search, enum claim *best, struct owner *owner)
{
	const struct scope_table *table = source_index__functions(index, unit, search);

	for (const struct scope_range *range = NULL;
	     (range = scope_table__next(table, symbol->start, range)) && range->start == symbol->start;) {
		Dwarf_Die die = scope__die(range->scope);
		const enum claim claim = function_claim(&die, range->end - range->start, symbol, &index->ancestry);

		if (claim > *best) {
			*best = claim;
			*owner = (struct owner){ .unit = unit, .function = range->scope, .hint = hint_for(&die) };
		}
	}
}

const struct owner *source_index__owner(struct source_index *index, const struct symbol *symbol)
{
	struct owner owner = { 0 };
	enum claim best = CLAIM_NONE;

	for (const struct scope_range *unit = NULL;
	     best < CLAIM_EXACT && (unit = scope_table__next(index->units, symbol->start, unit));) {
		weigh_claims(index, symbol, unit->scope, FIND_FUNCTIONS, &best, &owner);
		if (best < CLAIM_OVERLOAD && best != CLAIM_ALIAS)
			weigh_claims(index, symbol, unit->scope, FIND_NESTED_FUNCTIONS, &best, &owner);
	}
	owner.is_unknown = best == CLAIM_OTHER || (best == CLAIM_ALIAS && has_own_entry(index, owner.unit, symbol));
	return arena__memdup(&index->builder.arena, &owner, sizeof(owner));
}
