#include "util/dwarf/source-index.h"

#include "util/base/error.h"
#include "util/dwarf/entries.h"
#include "util/dwarf/go-source.h"
#include "util/dwarf/lines.h"
#include "util/dwarf/reader.h"
#include "util/dwarf/scopes.h"
#include "util/symbol/go-table.h"

struct inlined_call {
	const struct symbol *function;
	u32 file, line; /* of the call */
};

struct unit {
	Dwarf_Die root; /* in the .dwo file, if there is one */
	const struct scope_table *nested_functions;
	const struct line_table *lines;
};

/* Pointers that start as NULL are set once, under the lock, which also covers every call of libdw. */
struct source_index {
	pthread_mutex_t lock;
	struct dso *dso;
	struct dwarf_reader main, shared; /* the second is dwz's */
	struct scope_builder builder;
	const struct scope_table *units;
	VEC(struct line_table *) line_tables;
	bool warned_of_split_unit;

	struct hashmap function_by_origin;
	struct interner names;
	VEC(const struct symbol *) function_by_name;
};

static const struct scope_table no_scopes;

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

static void *create_index(struct dso *dso)
{
	struct source_index *index = xcalloc(1, sizeof(*index));
	const struct elf_file *file = dso__dwarf_file(dso);

	pthread_mutex_init(&index->lock, NULL);
	index->dso = dso;

	/* A kernel module's debug information has no addresses until it is relocated. */
	if (!file || file->header.e_type == ET_REL) {
		index->units = &no_scopes;
		return index;
	}
	index->builder.lowest_code = elf_file__lowest_code(file);
	dwarf_reader__init(&index->main, file);
	if (dso__dwz_file(dso))
		dwarf_reader__init(&index->shared, dso__dwz_file(dso));
	return index;
}

static void destroy_index(void *value)
{
	struct source_index *index = value;

	vec_for_each(table, &index->line_tables)
		line_table__free(*table);
	vec_free(&index->line_tables);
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

static const struct scope_table *read_functions(struct source_index *index, struct scope *unit)
{
	unit->details = arena__zalloc(&index->builder.arena, sizeof(*unit->details));
	unit->details->root = scope__die(unit);
	if (!dwarf_reader__enter_split_unit(&index->main, &unit->details->root) && !index->warned_of_split_unit) {
		index->warned_of_split_unit = true;
		pr_warning(
			"%s: inline frames will be missing, because its .dwo files are absent or from another build. "
			"Put them back in the build folder, or beside the binary.",
			index->dso->identity.path);
	}
	return scope_builder__children(&index->builder, &unit->details->root, FIND_FUNCTIONS);
}

static struct scope *find_function(struct source_index *index, struct scope *unit, u64 address)
{
	struct scope *function =
		scope_table__find(publish_once(index, &unit->inner, read_functions(index, unit)), address);
	struct unit *details = unit->details;

	if (function)
		return function;
	return scope_table__find(
		publish_once(index, &details->nested_functions,
	                     scope_builder__children(&index->builder, &details->root, FIND_NESTED_FUNCTIONS)),
		address);
}

static const char *function_name(Dwarf_Die die)
{
	const char *plain = NULL;

	for (int hops = 0; hops < LONGEST_ORIGIN_CHAIN; hops++) {
		const char *linkage = die__text(&die, DW_AT_linkage_name) ?: die__text(&die, DW_AT_MIPS_linkage_name);
		Dwarf_Die next;

		if (linkage)
			return linkage;
		plain = plain ?: die__text(&die, DW_AT_name);
		if (!die__follow(&die, DW_AT_abstract_origin, &next) && !die__follow(&die, DW_AT_specification, &next))
			break;
		die = next;
	}
	return plain ?: "[unknown]";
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

static const struct symbol *inlined_function(struct source_index *index, Dwarf_Die *call)
{
	Dwarf_Die origin;

	if (!die__follow(call, DW_AT_abstract_origin, &origin))
		origin = *call;

	union hashmap_value *known = hashmap__slot(&index->function_by_origin, (uintptr_t)origin.addr, 0);

	if (!known->pointer)
		known->pointer = (void *)intern_function(index, function_name(origin));
	return known->pointer;
}

static const struct scope_table *read_calls(struct source_index *index, struct scope *scope, bool is_inlined)
{
	Dwarf_Die die = scope__die(scope);

	if (is_inlined) {
		const struct inlined_call call = { .function = inlined_function(index, &die),
			                           .file = (u32)die__number(&die, DW_AT_call_file, UINT32_MAX),
			                           .line = (u32)die__number(&die, DW_AT_call_line, 0) };

		scope->call = arena__memdup(&index->builder.arena, &call, sizeof(call));
	}
	return scope_builder__children(&index->builder, &die, FIND_INLINED_CALLS);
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
	};

	cursor__take(&input.program, line_table_offset(index, &die));
	line_table__read(table, &input);
	vec_push(&index->line_tables, table);
	return table;
}

/* Outermost first. */
static size_t find_calls(struct source_index *index, struct scope *unit, u64 address, const struct inlined_call **calls)
{
	struct scope *scope = find_function(index, unit, address);
	size_t count = 0;

	for (bool is_inlined = false; scope && count < MAX_SOURCE_FRAMES - 1; is_inlined = true) {
		const struct scope_table *inner =
			publish_once(index, &scope->inner, read_calls(index, scope, is_inlined));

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
	struct scope *unit = scope_table__find(publish_once(index, &index->units, read_units(index)), address);
	const size_t go_count = unit ? 0 : dso__go_source_frames(dso, address, with_lines, frames);

	if (go_count)
		return go_count;

	const struct inlined_call *calls[MAX_SOURCE_FRAMES];
	const size_t count = unit ? find_calls(index, unit, address, calls) : 0;

	for (size_t i = 0; i < count; i++)
		frames[i] = (struct source_frame){ .function = calls[count - 1 - i]->function };
	frames[count] = (struct source_frame){ 0 };
	if (!unit || !with_lines)
		return count + 1;

	const struct line_table *lines = publish_once(index, &unit->details->lines, read_lines(index, unit));
	const struct line_row *row = line_table__find(lines, address);

	if (row)
		set_place(&frames[0], lines, row->file, row->line);
	for (size_t i = 0; i < count; i++)
		set_place(&frames[count - i], lines, calls[i]->file, calls[i]->line);
	return count + 1;
}
