/* The symbols that stand for inlined functions. */
#include "util/base/text.h"
#include "util/dwarf/source-index-parts.h"

/* The entry that a function's inlined calls and its own code both lead to. */
static uintptr_t declaration_of(Dwarf_Die *function)
{
	return (uintptr_t)die__declaration(function)->addr;
}

/* The symbol of the function's own code in this unit, if it has such. */
static const struct symbol *out_of_line_copy(struct source_index *index, struct scope *unit, Dwarf_Die *function)
{
	const struct scope_table *table = source_index__functions(index, unit, FIND_FUNCTIONS);

	for (size_t i = 0; !unit->details->listed_copies && i < table->count; i++) {
		const struct symbol *symbol = symtab__find(index->symbols, table->ranges[i].start);
		Dwarf_Die die = scope__die(table->ranges[i].scope);

		if (symbol && symbol->start == table->ranges[i].start && !(symbol->flags & SYMBOL_SHARED))
			hashmap__slot(&index->copy_by_origin, declaration_of(&die), (uintptr_t)unit)->pointer =
				(void *)symbol;
	}
	unit->details->listed_copies = true;
	return hashmap__get(&index->copy_by_origin, declaration_of(function), (uintptr_t)unit).pointer;
}

static char *function_name(struct source_index *index, struct scope *unit, Dwarf_Die *function)
{
	const char *linkage = die__linkage_name(function), *plain = die__inherited_text(function, DW_AT_name);
	const bool is_raw = index->dso->options->no_demangle;

	/* glibc calls its own functions by such aliases. */
	if (linkage && (is_raw || !plain || !starts_with(linkage, "__GI_")))
		plain = linkage;
	if (!plain)
		return xstrdup("[unknown]");

	const int language = die__language(die__declaration(function));

	if (!is_raw && (language == DW_LANG_Ada83 || language == DW_LANG_Ada95))
		return demangle_ada(plain) ?: xstrdup(plain);
	if (linkage || !is_cxx(language))
		return xstrdup(plain);

	char *name = die__qualified_name(function, &index->ancestry);
	const struct symbol *copy = strpbrk(name, "<({") ? out_of_line_copy(index, unit, function) : NULL;

	if (!copy || !starts_with(copy->raw_name, "_Z"))
		return name;
	free(name);
	return xstrndup(copy->raw_name, strcspn(copy->raw_name, "."));
}

/* By the name as shown: overloads are one function to a reader, whichever of them was met first. */
static const struct symbol *intern_function(struct source_index *index, const char *raw_name)
{
	auto_free char *readable = index->dso->options->no_demangle ? NULL : demangle(raw_name);
	const char *name = readable ?: raw_name;
	const u32 id = interner__add(&index->names, name, strlen(name));

	if (id == index->function_by_name.count) {
		struct symbol *symbol = arena__alloc(&index->builder.arena, sizeof(*symbol));

		name = interner__bytes(&index->names, id);
		*symbol = (struct symbol){ .raw_name = name, .name = name, .flags = SYMBOL_INLINED };
		vec_push(&index->function_by_name, symbol);
	}
	return index->function_by_name.items[id];
}

const struct symbol *source_index__inlined_function(struct source_index *index, struct scope *unit, Dwarf_Die *call)
{
	Dwarf_Die origin;

	if (!die__follow(call, DW_AT_abstract_origin, &origin))
		origin = *call;

	union hashmap_value *known = hashmap__slot(&index->function_by_origin, (uintptr_t)origin.addr, (uintptr_t)unit);

	if (!known->pointer) {
		auto_free char *name = function_name(index, unit, &origin);

		known->pointer = (void *)intern_function(index, name);
	}
	return known->pointer;
}
