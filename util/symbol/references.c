#include "util/symbol/references.h"

struct reference_reader {
	struct references *references;
	const struct elf_file *file;
	bool is_module;
	u64_vec sections;
	GElf_Shdr got[2];
	size_t section_names;
};

static u64 section_address(const struct reference_reader *reader, size_t index)
{
	return index < reader->sections.count ? reader->sections.items[index] : SECTION_NOT_LOADED;
}

static bool is_in_got(const struct reference_reader *reader, u64 place)
{
	return place - reader->got[0].sh_addr < reader->got[0].sh_size ||
	       place - reader->got[1].sh_addr < reader->got[1].sh_size;
}

static struct reference describe(const struct reference_reader *reader, const GElf_Rela *relocation,
                                 const GElf_Sym *symbol, size_t strings)
{
	Elf *elf = reader->file->elf;
	const u64 base = section_address(reader, symbol->st_shndx);
	struct reference reference = { .address = (u64)relocation->r_addend };
	GElf_Shdr section;

	if (symbol->st_name)
		reference.raw_name = elf_strptr(elf, strings, symbol->st_name);
	else if (symbol->st_shndx && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
		reference.raw_name = elf_strptr(elf, reader->section_names, section.sh_name);
	reference.has_address = !GELF_R_SYM(relocation->r_info) || base != SECTION_NOT_LOADED;
	reference.address += symbol->st_value + (reader->is_module ? base : 0);
	return reference;
}

static void read_table(const struct reference_reader *reader, Elf_Scn *section, const GElf_Shdr *header)
{
	const u64 base = reader->is_module ? section_address(reader, header->sh_info) : 0;
	Elf_Scn *symbol_section = elf_getscn(reader->file->elf, header->sh_link);
	GElf_Shdr symbol_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (base == SECTION_NOT_LOADED || !gelf_getshdr(symbol_section, &symbol_header))
		return;

	Elf_Data *entries = elf_getdata(section, NULL), *symbols = elf_getdata(symbol_section, NULL);

	for (int i = 0; gelf_getrela(entries, i, &relocation); i++) {
		if ((!reader->is_module && !is_in_got(reader, relocation.r_offset)) ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
			continue;

		const struct reference reference = describe(reader, &relocation, &symbol, symbol_header.sh_link);

		hashmap__slot(&reader->references->by_place, base + relocation.r_offset, 0)->pointer =
			arena__memdup(&reader->references->arena, &reference, sizeof(reference));
	}
}

void references__read(struct references *references, const struct elf_file *file)
{
	static const char *const got_names[] = { ".got", ".got.plt" };
	struct reference_reader reader = { references, file, .is_module = file->header.e_type == ET_REL };
	GElf_Shdr header;

	elf_getshdrstrndx(file->elf, &reader.section_names);
	elf_file__section_addresses(file, &reader.sections);
	for (size_t i = 0; i < ARRAY_SIZE(got_names); i++) {
		if (elf_file__section(file, got_names[i], &header))
			reader.got[i] = header;
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    (reader.is_module || (header.sh_flags & SHF_ALLOC)))
			read_table(&reader, section, &header);
	}
	vec_free(&reader.sections);
}

void references__free(struct references *references)
{
	hashmap__free(&references->by_place);
	arena__free(&references->arena);
}
