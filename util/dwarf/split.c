#include "util/dwarf/split.h"

#include "util/base/text.h"
#include "util/dwarf/entries.h"
#include "util/symbol/locate.h"

/* What split files hold, with each section's column in a package's index. A package's units share its strings. */
static const struct split_section {
	const char *name;
	enum dwarf_section_id id;
	u32 column;
} split_sections[] = {
	{ ".debug_info.dwo", SECTION_INFO, 1 },
	{ ".debug_abbrev.dwo", SECTION_ABBREV, 3 },
	{ ".debug_str_offsets.dwo", SECTION_STR_OFFSETS, 6 },
	{ ".debug_rnglists.dwo", SECTION_RNGLISTS, 8 },
	{ ".debug_str.dwo", SECTION_STR, 0 },
};

struct split_file {
	struct elf_file *elf;
	struct cursor sections[SECTION_COUNT], index;
	VEC(struct cursor) infos; /* gcc gives each type unit a section of its own */
	string_vec unpacked;
};

static struct cursor unpack(struct split_file *file, const struct elf_section *section)
{
	struct cursor contents;
	u8 *block;

	elf_section__unpack(section, &contents, &block);
	vec_push(&file->unpacked, (char *)block);
	return contents;
}

static struct split_file *open_split_file(const char *path)
{
	struct elf_file *elf = elf_file__open(path);
	struct elf_section section;

	if (!elf)
		return NULL;

	struct split_file *file = xcalloc(1, sizeof(*file));

	file->elf = elf;
	for (size_t i = 0; i < ARRAY_SIZE(split_sections); i++) {
		const struct split_section *wanted = &split_sections[i];

		for (Elf_Scn *at = NULL; (at = elf_file__next_debug_section(elf, at, wanted->name, &section));) {
			file->sections[wanted->id] = unpack(file, &section);
			if (wanted->id == SECTION_INFO)
				vec_push(&file->infos, file->sections[SECTION_INFO]);
		}
	}
	elf_file__debug_section(elf, ".debug_cu_index", &section);
	file->index = unpack(file, &section);
	return file;
}

static void close_split_file(struct split_file *file)
{
	elf_file__close(file->elf);
	vec_free(&file->infos);
	string_vec__free(&file->unpacked);
	free(file);
}

static u64 item_at(struct cursor table, u64 number, size_t size)
{
	cursor__take_array(&table, number, size);
	return size == sizeof(u64) ? cursor__u64(&table) : cursor__u32(&table);
}

/* Narrows a package's sections to one unit's parts. GNU's index and DWARF 5's differ only in columns we do not use. */
static bool find_parts(struct cursor index, u64 id, struct cursor sections[SECTION_COUNT])
{
	cursor__u32(&index); /* the version */

	const u64 columns = cursor__u32(&index), rows = cursor__u32(&index), slots = cursor__u32(&index);
	const struct cursor ids = cursor__split(&index, slots * sizeof(u64));
	const struct cursor row_numbers = cursor__split(&index, slots * sizeof(u32));
	const struct cursor heads = cursor__split(&index, columns * sizeof(u32));
	u64 row = 0;

	for (u64 step = 0; step < slots && !index.failed; step++) {
		const u64 slot = (id + step * (id >> 32 | 1)) & (slots - 1);

		row = item_at(row_numbers, slot, sizeof(u32));
		if (!row || item_at(ids, slot, sizeof(u64)) == id)
			break;
	}
	for (u64 column = 0; row && column < columns; column++) {
		for (size_t i = 0; i < ARRAY_SIZE(split_sections); i++) {
			struct cursor *part = &sections[split_sections[i].id];

			if (split_sections[i].column != item_at(heads, column, sizeof(u32)))
				continue;
			cursor__take(part, item_at(index, (row - 1) * columns + column, sizeof(u32)));
			*part = cursor__split(part, item_at(index, (rows + row - 1) * columns + column, sizeof(u32)));
		}
	}
	return row;
}

static struct cursor table_from(struct split_units *units, enum dwarf_section_id id, u64 base)
{
	struct cursor table = dwarf_reader__section(units->main, id);

	cursor__take(&table, base);
	return table;
}

static u64 unit_id(Dwarf_CU *unit)
{
	u64 id = 0;

	dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static bool enter_sections(struct split_units *units, struct cursor sections[SECTION_COUNT], Dwarf_Die *root)
{
	struct dwarf_reader *reader = xcalloc(1, sizeof(*reader));
	Dwarf_Half version = 0;
	Dwarf_Die die;

	dwarf_cu_info(root->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	sections[SECTION_ADDR] = table_from(units, SECTION_ADDR,
	                                    die__number(root, version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base, 0));
	sections[SECTION_RANGES] = table_from(units, SECTION_RANGES, die__number(root, DW_AT_GNU_ranges_base, 0));
	if (dwarf_reader__open_parts(reader, units->main->file, sections)) {
		for (Dwarf_CU *unit = NULL; !dwarf_get_units(reader->dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
			if (die.addr && unit_id(unit) == unit_id(root->cu)) {
				vec_push(&units->readers, reader);
				*root = die;
				return true;
			}
		}
	}
	dwarf_reader__close(reader);
	free(reader);
	return false;
}

static bool enter_file(struct split_units *units, const struct split_file *file, Dwarf_Die *root)
{
	struct cursor sections[SECTION_COUNT];

	memcpy(sections, file->sections, sizeof(sections));
	if (cursor__left(&file->index))
		return find_parts(file->index, unit_id(root->cu), sections) && enter_sections(units, sections, root);
	for (size_t i = file->infos.count; i--;) {
		sections[SECTION_INFO] = file->infos.items[i];
		if (enter_sections(units, sections, root))
			return true;
	}
	return false;
}

static void open_packages(struct split_units *units)
{
	auto_strings string_vec places = { 0 };

	list_package_places(units->dso, units->main->file, &places);
	vec_for_each(place, &places) {
		struct split_file *file = open_split_file(*place);

		if (file)
			vec_push(&units->packages, file);
	}
	units->sought_packages = true;
}

static bool enter_unit(struct split_units *units, const char *name, Dwarf_Die *root)
{
	auto_strings string_vec places = { 0 };

	if (!units->sought_packages)
		open_packages(units);
	vec_for_each(package, &units->packages) {
		if (enter_file(units, *package, root))
			return true;
	}
	list_dwo_places(units->dso, units->main->file, die__text(root, DW_AT_comp_dir) ?: ".", name, &places);
	vec_for_each(place, &places) {
		struct split_file *file = open_split_file(*place);

		if (file && enter_file(units, file, root)) {
			vec_push(&units->files, file);
			return true;
		}
		if (file)
			close_split_file(file);
	}
	return false;
}

bool split_units__enter(struct split_units *units, Dwarf_Die *root, struct range_lists *lists)
{
	const char *name = die__text(root, DW_AT_dwo_name) ?: die__text(root, DW_AT_GNU_dwo_name);
	Dwarf_Attribute attribute;
	Dwarf_Addr base = 0;

	if (!name)
		return true;
	dwarf_formaddr(dwarf_attr(root, DW_AT_low_pc, &attribute), &base);
	if (!enter_unit(units, name, root))
		return false;
	*lists = (struct range_lists){ base, dwarf_reader__section(*vec_last(&units->readers), SECTION_RNGLISTS) };
	return true;
}

void split_units__free(struct split_units *units)
{
	vec_for_each(reader, &units->readers) {
		dwarf_reader__close(*reader);
		free(*reader);
	}
	vec_for_each(file, &units->packages)
		close_split_file(*file);
	vec_for_each(file, &units->files)
		close_split_file(*file);
	vec_free(&units->readers);
	vec_free(&units->packages);
	vec_free(&units->files);
}
