#include "util/dwarf/source-index.h"

#include "util/dwarf/go-source.h"
#include "util/dwarf/source-index-parts.h"
#include "util/symbol/go-table.h"
#include "util/symbol/relocate.h"

struct inlined_call {
	const struct symbol *function;
	u32 file, line; /* of the call */
};

static const struct scope_table no_scopes;

/* An index is large, and most binaries have no DWARF. */
static const struct source_index empty_index = { .units = &no_scopes };

#define load_published(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

/* The value of `*pointer`, which `make` gives if no thread has done so yet. */
#define publish_once(index, pointer, make)                                                                             \
	({                                                                                                             \
		if (unlikely(!load_published(pointer))) {                                                              \
			pthread_mutex_lock(&(index)->lock);                                                            \
			if (!*(pointer))                                                                               \
				__atomic_store_n(pointer, make, __ATOMIC_RELEASE);                                     \
			pthread_mutex_unlock(&(index)->lock);                                                          \
		}                                                                                                      \
		*(pointer);                                                                                            \
	})

static bool is_from_folding_linker(const struct elf_file *file)
{
	const struct cursor comment = elf_file__section_bytes(file, ".comment");

	return cursor__left(&comment) && (memmem(comment.at, cursor__left(&comment), "LLD ", strlen("LLD ")) ||
	                                  memmem(comment.at, cursor__left(&comment), "mold ", strlen("mold ")));
}

static void *create_index(struct dso *dso)
{
	const struct elf_file *file = dso__dwarf_file(dso);

	if (!file)
		return (void *)&empty_index;

	struct source_index *index = xcalloc(1, sizeof(*index));

	pthread_mutex_init(&index->lock, NULL);
	index->dso = dso;
	index->builder.lowest_code = elf_file__lowest_code(file);
	index->symbols = dso__symbols(dso);
	if (elf_file__section(file, ".note.gnu.gold-version", NULL))
		index->builder.live_code = index->symbols;
	index->linker_folds = is_from_folding_linker(file);
	index->split = (struct split_units){ .dso = dso, .main = &index->main };
	dwarf_reader__init(&index->main, file);
	if (file->header.e_type == ET_REL) {
		index->builder.lowest_code = RELOCATED_CODE;
		dwarf_reader__relocate(&index->main, SECTION_LINE + 1);
		elf_file__read_symbols(file, false, &index->module_symbols);
		vec_for_each(symbol, &index->module_symbols.symbols)
			symbol->start += RELOCATED_CODE;
		symtab__finish(&index->module_symbols);
		index->symbols = &index->module_symbols;
	}
	index->owners = xcalloc(index->symbols->symbols.count + 1, sizeof(const struct owner *));
	if (dso__dwz_file(dso))
		dwarf_reader__init(&index->shared, dso__dwz_file(dso));
	return index;
}

static void destroy_index(void *value)
{
	struct source_index *index = value;

	if (index == &empty_index)
		return;
	vec_for_each(table, &index->line_tables)
		line_table__free(*table);
	vec_free(&index->line_tables);
	split_units__free(&index->split);
	symtab__free(&index->module_symbols);
	free(index->owners);
	hashmap__free(&index->definitions);
	hashmap__free(&index->copy_by_origin);
	ancestry__free(&index->ancestry);
	dwarf_reader__close(&index->main);
	dwarf_reader__close(&index->shared);
	scope_builder__free(&index->builder);
	hashmap__free(&index->function_by_origin);
	interner__free(&index->names);
	vec_free(&index->function_by_name);
	pthread_mutex_destroy(&index->lock);
	free(index);
}

static const struct scope_table *read_units(struct source_index *index)
{
	if (!dwarf_reader__open(&index->main))
		return &no_scopes;
	if (index->shared.file && dwarf_reader__open(&index->shared))
		dwarf_setalt(index->main.dwarf, index->shared.dwarf);
	return scope_builder__units(&index->builder, index->main.dwarf);
}

/* The raw bytes of an attribute in the main file. */
static struct cursor attribute_value(struct source_index *index, const Dwarf_Attribute *attribute)
{
	struct cursor value = dwarf_reader__section(&index->main, SECTION_INFO);

	cursor__take(&value, (uintptr_t)attribute->valp - (uintptr_t)value.at);
	return value;
}

static const struct scope_table *read_calls(struct source_index *index, struct scope *unit, struct scope *scope,
                                            bool is_inlined)
{
	Dwarf_Die die = scope__die(scope);

	if (is_inlined) {
		const struct inlined_call call = { .function = source_index__inlined_function(index, unit, &die),
			                           .file = (u32)die__number(&die, DW_AT_call_file, UINT32_MAX),
			                           .line = (u32)die__number(&die, DW_AT_call_line, 0) };

		scope->call = arena__memdup(&index->builder.arena, &call, sizeof(call));
	}
	return source_index__read_scopes(index, unit->details, &die, FIND_INLINED_CALLS);
}

/* libdw gives out no offset into a section that it lacks. */
static u64 line_table_offset(struct source_index *index, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Die same;
	u8 size;

	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute) || !dwarf_diecu(unit, &same, NULL, &size))
		return UINT64_MAX;

	struct cursor value = attribute_value(index, &attribute);

	return size == sizeof(u64) ? cursor__u64(&value) : cursor__u32(&value);
}

static const struct line_table *read_lines(struct source_index *index, const struct scope *unit)
{
	struct line_table *table = arena__zalloc(&index->builder.arena, sizeof(*table));
	Dwarf_Die die = scope__die(unit);
	struct line_input input = {
		.program = dwarf_reader__section(&index->main, SECTION_LINE),
		.strings = dwarf_reader__section(&index->main, SECTION_STR),
		.line_strings = dwarf_reader__section(&index->main, SECTION_LINE_STR),
		.directory = die__text(&die, DW_AT_comp_dir),
		.lowest_code = index->builder.lowest_code,
		.live_code = index->builder.live_code,
	};

	cursor__take(&input.program, line_table_offset(index, &die));
	line_table__read(table, &input);
	vec_push(&index->line_tables, table);
	return table;
}

/* By address alone, for code that no function's symbol begins. */
static struct scope *find_function(struct source_index *index, struct scope *unit, u64 address)
{
	return scope_table__find(
		       publish_once(index, &unit->inner, source_index__functions(index, unit, FIND_FUNCTIONS)), address)
	               ?: scope_table__find(publish_once(index, &unit->details->nested_functions,
	                                                 source_index__functions(index, unit, FIND_NESTED_FUNCTIONS)),
	                                    address);
}

static struct owner owner_at(struct source_index *index, u64 address)
{
	const struct scope_table *units = publish_once(index, &index->units, read_units(index));
	struct scope *unit = scope_table__find(units, address);
	const struct symbol *symbol = unit ? symtab__find(index->symbols, address) : NULL;

	if (symbol && (index->builder.live_code || !(symbol->flags & SYMBOL_SIZELESS))) {
		const struct owner **known = &index->owners[symbol - index->symbols->symbols.items];
		const struct owner *owner = publish_once(index, known, source_index__owner(index, symbol));

		if (owner->unit)
			return owner->is_unknown ? (struct owner){ 0 } : *owner;
	}

	const struct owner found = { .unit = unit, .function = unit ? find_function(index, unit, address) : NULL };

	/* A function that gold left on another's symbol was discarded. */
	return index->builder.live_code && symbol && found.function ? (struct owner){ 0 } : found;
}

/* The kernel may place a module's sections otherwise than we do, so an address from kallsyms goes by its symbol. */
static u64 relocated_address(struct source_index *index, u64 address)
{
	const struct symbol *loaded = symtab__find(dso__symbols(index->dso), address);
	const u64 expected = address - index->dso->bias + RELOCATED_CODE;

	if (!loaded)
		return 0;

	const struct symbol *own = symtab__find(index->symbols, expected);
	const u64 offset = address - loaded->start;

	if (own && expected - own->start == offset &&
	    ((own->flags & SYMBOL_SHARED) || !strcmp(own->raw_name, loaded->raw_name)))
		return expected;
	own = NULL;
	vec_for_each(symbol, &index->symbols->symbols) {
		if (strcmp(symbol->raw_name, loaded->raw_name) != 0)
			continue;
		if (own)
			return 0;
		own = symbol;
	}
	return own && offset < own->size ? own->start + offset : 0;
}

/* Outermost first. */
static size_t find_calls(struct source_index *index, const struct owner *owner, u64 address,
                         const struct inlined_call **calls)
{
	struct scope *scope = owner->function;
	size_t count = 0;

	for (bool is_inlined = false; scope && count < MAX_SOURCE_FRAMES - 1; is_inlined = true) {
		const struct scope_table *inner =
			publish_once(index, &scope->inner, read_calls(index, owner->unit, scope, is_inlined));

		if (is_inlined)
			calls[count++] = scope->call;
		scope = scope_table__find(inner, address);
	}
	return count;
}

static void set_place(struct source_frame *frame, const struct line_table *lines, u32 file, u32 line)
{
	frame->file = line_table__file(lines, file);
	frame->line = frame->file ? line : 0;
}

bool dso__has_source(struct dso *dso)
{
	const struct source_index *index = dso__attachment(dso, DSO_SOURCE_INDEX, create_index, destroy_index);

	return load_published(&index->units) != &no_scopes || dso__go_table(dso);
}

size_t dso__source_frames(struct dso *dso, u64 address, bool with_lines, struct source_frame frames[MAX_SOURCE_FRAMES])
{
	struct source_index *index = dso__attachment(dso, DSO_SOURCE_INDEX, create_index, destroy_index);

	if (index->symbols == &index->module_symbols)
		address = relocated_address(index, address);

	const struct owner owner = owner_at(index, address);
	struct scope *unit = owner.unit;
	const size_t go_count = unit ? 0 : dso__go_source_frames(dso, address, with_lines, frames);

	if (go_count)
		return go_count;

	const struct inlined_call *calls[MAX_SOURCE_FRAMES];
	const size_t count = unit ? find_calls(index, &owner, address, calls) : 0;

	for (size_t i = 0; i < count; i++)
		frames[i] = (struct source_frame){ .function = calls[count - 1 - i]->function };
	frames[count] = (struct source_frame){ 0 };
	if (!unit || !with_lines)
		return count + 1;

	const struct line_table *lines = publish_once(index, &unit->details->lines, read_lines(index, unit));
	const struct line_row *row = line_table__find(lines, address, owner.hint);

	if (row)
		set_place(&frames[0], lines, row->file, row->line);
	for (size_t i = 0; i < count; i++)
		set_place(&frames[count - i], lines, calls[i]->file, calls[i]->line);
	return count + 1;
}
