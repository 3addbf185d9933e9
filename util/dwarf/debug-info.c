/* Opening the debug information, and its units. */
#include "util/dwarf/debug-info-parts.h"

struct debug_unit *debug_info__unit(struct debug_info *info, Dwarf_CU *handle)
{
	union hashmap_value *known = hashmap__slot(&info->unit_by_handle, (uintptr_t)handle, 0);

	if (!known->pointer) {
		struct debug_unit *unit = arena__zalloc(&info->builder.arena, sizeof(*unit));

		dwarf_cu_die(handle, &unit->outer, NULL, NULL, NULL, NULL, NULL, NULL);
		unit->root = unit->outer;
		known->pointer = unit;
	}
	return known->pointer;
}

static void list_units(struct debug_info *info)
{
	bool lacks_split_unit = false;
	Dwarf_Die die;
	u8 type;

	for (Dwarf_CU *handle = NULL; !dwarf_get_units(info->main.dwarf, handle, &handle, NULL, &type, &die, NULL);) {
		if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_partial)
			continue;

		struct debug_unit *unit = debug_info__unit(info, handle);

		lacks_split_unit |= !dwarf_reader__enter_split_unit(&info->main, &unit->root);
		hashmap__slot(&info->unit_by_handle, (uintptr_t)unit->root.cu, 0)->pointer = unit;
		vec_push(&info->units, unit);
	}
	if (lacks_split_unit)
		pr_warning("%s: some of its .dwo files are absent or from another build. Put them back in the build "
		           "folder, or beside the binary.",
		           info->main.file->path);
}

struct debug_info *debug_info__new(const struct elf_file *file, const struct elf_file *dwz,
                                   const struct elf_file *image)
{
	struct debug_info *info = xcalloc(1, sizeof(*info));

	dwarf_reader__init(&info->main, file);
	if (!dwarf_reader__open_whole(&info->main)) {
		debug_info__delete(info);
		return NULL;
	}
	if (dwz) {
		dwarf_reader__init(&info->shared, dwz);
		if (dwarf_reader__open_whole(&info->shared))
			dwarf_setalt(info->main.dwarf, info->shared.dwarf);
	}
	if (!elf_file__section(image, ".rela.eh_frame", NULL))
		info->eh_frame = dwarf_getcfi_elf(image->elf);
	info->builder.lowest_code = elf_file__lowest_code(file);
	list_units(info);
	return info;
}

void debug_info__delete(struct debug_info *info)
{
	if (!info)
		return;
	hashmap_for_each(entry, &info->unit_by_handle) {
		const struct debug_unit *unit = entry->value.pointer;

		if (unit->lines)
			line_table__free(unit->lines);
	}
	dwarf_cfi_end(info->eh_frame);
	dwarf_reader__close(&info->main);
	dwarf_reader__close(&info->shared);
	scope_builder__free(&info->builder);
	hashmap__free(&info->unit_by_handle);
	hashmap__free(&info->copy_by_entry);
	vec_free(&info->units);
	free(info);
}

const struct line_table *debug_info__line_table(struct debug_info *info, struct debug_unit *unit)
{
	if (unit->lines)
		return unit->lines;

	struct dwarf_reader *reader =
		dwarf_cu_getdwarf(unit->outer.cu) == info->shared.dwarf ? &info->shared : &info->main;
	struct line_input input = {
		.program = dwarf_reader__section(reader, SECTION_LINE),
		.strings = dwarf_reader__section(reader, SECTION_STR),
		.line_strings = dwarf_reader__section(reader, SECTION_LINE_STR),
		.directory = die__text(&unit->outer, DW_AT_comp_dir),
		.lowest_code = info->builder.lowest_code,
		.wants_statements = true,
	};

	unit->lines = arena__zalloc(&info->builder.arena, sizeof(*unit->lines));
	cursor__take(&input.program, die__number(&unit->outer, DW_AT_stmt_list, UINT64_MAX));
	line_table__read(unit->lines, &input);
	return unit->lines;
}

const char *debug_info__file(struct debug_info *info, Dwarf_Die *die, unsigned int attribute)
{
	return line_table__file(debug_info__line_table(info, debug_info__unit(info, die->cu)),
	                        die__number(die, attribute, UINT64_MAX));
}

bool path_ends_in(const char *path, const char *end)
{
	while (starts_with(end, "./") || starts_with(end, "../"))
		end = strchr(end, '/') + 1;
	if (!path || !ends_with(path, end))
		return false;

	const size_t before = strlen(path) - strlen(end);

	return !before || path[before - 1] == '/';
}
