#include "util/symbol/relocate.h"

/* Addresses near zero would pass for those of discarded code. */
#define FIRST_ADDRESS MIB
#define SECTION_ALIGNMENT (4 * KIB)

static void place_sections(struct elf_file *file)
{
	u64 next = FIRST_ADDRESS;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
			continue;
		header.sh_addr = next;
		gelf_update_shdr(section, &header);
		vec_push(&file->segments, (struct elf_segment){ header.sh_offset, next, header.sh_size,
		                                                SECTION_ALIGNMENT, header.sh_flags & SHF_EXECINSTR });
		next += ALIGN_UP(header.sh_size + 1, SECTION_ALIGNMENT);
	}
}

static Elf_Data *symbol_table(const struct elf_file *file)
{
	return elf_getdata(elf_file__section(file, ".symtab", NULL), NULL);
}

void elf_file__link(struct elf_file *file)
{
	if (file->header.e_type != ET_REL)
		return;

	Elf_Data *symbols = symbol_table(file);
	GElf_Sym symbol;
	GElf_Shdr home;

	place_sections(file);
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_shndx >= SHN_LORESERVE || !gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &home))
			continue;
		symbol.st_value += home.sh_addr;
		gelf_update_sym(symbols, i, &symbol);
	}
	file->header.e_type = ET_EXEC;
}

/* Zero for the kinds that debug sections need only for thread-local variables. */
static size_t absolute_width(u16 machine, u64 type)
{
	if (machine == EM_X86_64)
		return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
	if (machine == EM_AARCH64)
		return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
	return 0;
}

static u64 section_bias(const struct elf_file *file, const u64_vec *addresses, size_t section)
{
	GElf_Shdr header;

	if (section >= addresses->count)
		return 0;
	if (addresses->items[section] != SECTION_NOT_LOADED)
		return RELOCATED_CODE + addresses->items[section];

	/* Init code is gone. At zero, an empty range of it would end its list. */
	return gelf_getshdr(elf_getscn(file->elf, section), &header) && (header.sh_flags & SHF_ALLOC);
}

void elf_file__relocate(const struct elf_file *file, const char *section, u8 *contents, size_t size)
{
	auto_free char *name = xasprintf(".rela%s", section);
	Elf_Data *relocations = elf_getdata(elf_file__section(file, name, NULL), NULL);
	Elf_Data *symbols = relocations ? symbol_table(file) : NULL;
	GElf_Rela relocation;
	GElf_Sym symbol;
	auto_vec u64_vec addresses = { 0 };

	if (relocations && file->header.e_type == ET_REL)
		elf_file__section_addresses(file, &addresses);
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		const size_t width = absolute_width(file->header.e_machine, GELF_R_TYPE(relocation.r_info));

		if (width > size || relocation.r_offset > size - width ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
			continue;

		const u64 value = htole64(section_bias(file, &addresses, symbol.st_shndx) + symbol.st_value +
		                          (u64)relocation.r_addend);

		if (width)
			memcpy(contents + relocation.r_offset, &value, width);
	}
}
