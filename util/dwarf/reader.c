#include "util/dwarf/reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/error.h"
#include "util/base/loops.h"
#include "util/base/text.h"
#include "util/base/threads.h"
#include "util/dwarf/entries.h"
#include "util/symbol/relocate.h"

/* Less compressed data than this is unpacked sooner than a thread is worth starting. */
#define WORTH_A_THREAD (64 * KIB)

static const char *const section_names[SECTION_COUNT] = {
	[SECTION_INFO] = ".debug_info",         [SECTION_ABBREV] = ".debug_abbrev",
	[SECTION_STR] = ".debug_str",           [SECTION_STR_OFFSETS] = ".debug_str_offsets",
	[SECTION_LINE_STR] = ".debug_line_str", [SECTION_ADDR] = ".debug_addr",
	[SECTION_RANGES] = ".debug_ranges",     [SECTION_RNGLISTS] = ".debug_rnglists",
	[SECTION_LINE] = ".debug_line",         [SECTION_LOC] = ".debug_loc",
	[SECTION_LOCLISTS] = ".debug_loclists", [SECTION_TYPES] = ".debug_types",
	[SECTION_FRAME] = ".debug_frame",
};

void dwarf_reader__init(struct dwarf_reader *reader, const struct elf_file *file)
{
	*reader = (struct dwarf_reader){ .file = file, .lent = SECTION_LINE };
	for (size_t i = 0; i < SECTION_COUNT; i++)
		elf_file__debug_section(file, section_names[i], &reader->sections[i].stored);
}

struct cursor dwarf_reader__section(struct dwarf_reader *reader, enum dwarf_section_id id)
{
	struct dwarf_section *section = &reader->sections[id];

	if (!section->loaded && !elf_section__unpack(&section->stored, &section->contents, &section->unpacked))
		pr_warning("%s: its %s section is damaged. Inline frames or source lines will be missing.",
		           reader->file->path, section_names[id]);
	section->loaded = true;
	return section->contents;
}

static void load_section(void *reader, size_t id, UNUSED size_t end)
{
	dwarf_reader__section(reader, id);
}

static void load_sections(struct dwarf_reader *reader)
{
	size_t large = 0;

	for (size_t i = 0; i < reader->lent; i++) {
		const struct elf_section *stored = &reader->sections[i].stored;

		large += stored->packing != PACKING_NONE && cursor__left(&stored->bytes) >= WORTH_A_THREAD;
	}

	auto_ptr(loop_pool) pool = large > 1 ? loop_pool__new(MIN((int)large, workers__count(0))) : NULL;

	parallel_for(pool, reader->lent, 1, load_section, reader);
}

static Elf_Scn *add_section(Elf *elf, u32 name, u32 type, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);
	GElf_Shdr header = { .sh_name = name, .sh_type = type };

	if (!data || !gelf_update_shdr(section, &header))
		out_of_memory();
	data->d_buf = (void *)bytes;
	data->d_size = size;
	return section;
}

/* An ELF file in which each section that libdw gets is one zero byte. The section of id `i` has the index `i + 1`. */
static bool write_outline(const struct dwarf_reader *reader, int fd)
{
	const GElf_Ehdr *like = &reader->file->header;
	GElf_Ehdr header = { .e_type = like->e_type, .e_machine = like->e_machine, .e_version = EV_CURRENT };
	char names[SECTION_COUNT * 24] = "", *name = names + 1;
	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	bool written = false;

	if (gelf_newehdr(elf, like->e_ident[EI_CLASS])) {
		for (size_t i = 0; i < reader->lent; i++) {
			/* dwz may share nothing but strings, and libdw refuses a file that has only those. */
			const bool present = i == SECTION_INFO || cursor__left(&reader->sections[i].contents);

			add_section(elf, (u32)(name - names), present ? SHT_PROGBITS : SHT_NOBITS, "", 1);
			name = stpcpy(name, section_names[i]) + 1;
		}
		memcpy(header.e_ident, like->e_ident, EI_NIDENT);
		header.e_shstrndx = (u16)elf_ndxscn(add_section(elf, 0, SHT_STRTAB, names, (size_t)(name - names)));
		written = gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) > 0;
	}
	elf_end(elf);
	return written;
}

/* libdw takes a section's raw data or, in older versions, its converted data. Only a file that was read has both. */
static bool lend_sections(const struct dwarf_reader *reader)
{
	for (size_t i = 0; i < reader->lent; i++) {
		const struct cursor *contents = &reader->sections[i].contents;
		Elf_Scn *section = elf_getscn(reader->elf, i + 1);
		Elf_Data *converted = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);

		if (!converted || !raw)
			return false;
		if (cursor__left(contents)) {
			converted->d_buf = raw->d_buf = (void *)contents->at;
			converted->d_size = raw->d_size = cursor__left(contents);
		}
	}
	return true;
}

bool dwarf_reader__open(struct dwarf_reader *reader)
{
	auto_close int fd = memfd_create("dwarf", MFD_CLOEXEC);

	load_sections(reader);
	if (!write_outline(reader, fd))
		return false;
	reader->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (!lend_sections(reader))
		return false;

	/* libdw takes from the descriptor the folder in which it looks for .dwo files first. */
	auto_close int original = open(reader->file->path, O_PATH | O_CLOEXEC);

	dup3(original, fd, O_CLOEXEC);
	reader->dwarf = dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL);
	return reader->dwarf;
}

bool dwarf_reader__open_parts(struct dwarf_reader *reader, const struct elf_file *like,
                              const struct cursor sections[SECTION_COUNT])
{
	reader->file = like;
	reader->lent = SECTION_LINE;
	for (size_t i = 0; i < SECTION_COUNT; i++)
		reader->sections[i] = (struct dwarf_section){ .contents = sections[i], .loaded = true };
	return dwarf_reader__open(reader);
}

void dwarf_reader__relocate(struct dwarf_reader *reader, size_t sections)
{
	/* The contents lie in a private mapping or on the heap. */
	for (size_t i = 0; i < sections; i++) {
		const struct cursor contents = dwarf_reader__section(reader, i);

		elf_file__relocate(reader->file, section_names[i], (u8 *)contents.at, cursor__left(&contents));
	}
}

bool dwarf_reader__open_whole(struct dwarf_reader *reader)
{
	reader->lent = SECTION_COUNT;
	load_sections(reader);
	dwarf_reader__relocate(reader, SECTION_COUNT);
	return dwarf_reader__open(reader);
}

static bool is_special_file(const char *directory, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", *name == '/' || !directory ? "" : directory, name);
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

/* libdw opens the file and checks its id, but would wait for ever on a FIFO. */
bool dwarf_reader__enter_split_unit(const struct dwarf_reader *reader, Dwarf_Die *root)
{
	const char *name = die__text(root, DW_AT_dwo_name) ?: die__text(root, DW_AT_GNU_dwo_name);
	const char *directory = die__text(root, DW_AT_comp_dir), *path = reader->file->path;
	Dwarf_Die split = { 0 };

	if (!name)
		return true;

	auto_free char *beside = xasprintf("%s%.*s", *path == '/' ? "" : "./", (int)(path_basename(path) - path), path);
	auto_free char *below = xasprintf("%s/%s", beside, directory ?: "");

	if (!is_special_file(beside, name) && !is_special_file(directory, name) && !is_special_file(below, name))
		dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (split.addr)
		*root = split;
	return split.addr;
}

void dwarf_reader__close(struct dwarf_reader *reader)
{
	dwarf_end(reader->dwarf);
	elf_end(reader->elf);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		free(reader->sections[i].unpacked);
}
