#include "util/base/text.h"
#include "util/symbol/elf-file.h"

#define VERSION_HIDDEN 0x8000
#define MOST_SEARCHED_NAME_BYTES (2 * MIB)

struct placed_section {
	u64 bias; /* added to a symbol's value */
	u64 start, end;
	bool loaded, holds_labels;
};

typedef VEC(struct placed_section) section_table;

/* The kernel packs a module's code sections in file order, and keeps init code elsewhere. */
static void place_module_section(struct placed_section *placed, const GElf_Shdr *header, const char *name, u64 *next)
{
	placed->loaded = placed->loaded && (header->sh_flags & SHF_EXECINSTR) && !starts_with(name, ".init");
	if (!placed->loaded)
		return;
	placed->start = placed->bias = ALIGN_UP(*next, MAX(header->sh_addralign, UINT64_C(1)));
	placed->end = *next = placed->bias + header->sh_size;
}

static void place_sections(const struct elf_file *file, section_table *sections)
{
	size_t names = 0;
	u64 next = 0;

	elf_getshdrstrndx(file->elf, &names);
	vec_push(sections, (struct placed_section){ 0 });
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header = { 0 };
		const char *found =
			gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
		const char *name = found ? found : "";
		struct placed_section placed = {
			.start = header.sh_addr,
			.end = header.sh_addr + header.sh_size,
			.loaded = header.sh_flags & SHF_ALLOC,
			.holds_labels = (header.sh_flags & SHF_EXECINSTR) || strstr(name, "data"),
		};

		if (file->header.e_type == ET_REL)
			place_module_section(&placed, &header, name, &next);
		vec_push(sections, placed);
	}
}

void elf_file__section_addresses(const struct elf_file *file, u64_vec *addresses)
{
	section_table sections = { 0 };

	place_sections(file, &sections);
	vec_for_each(section, &sections)
		vec_push(addresses, section->loaded ? section->start : SECTION_NOT_LOADED);
	vec_free(&sections);
}

static bool is_wanted(const GElf_Sym *symbol, const struct placed_section *section, const char *name)
{
	const int type = GELF_ST_TYPE(symbol->st_info);

	if (!section->loaded || !symbol->st_name)
		return false;
	if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT)
		return true;

	/* Assembly functions are often bare labels. "$x" marks code on Arm, and hidden labels are a tool's notes. */
	return type == STT_NOTYPE && section->holds_labels && *name != '$' && !starts_with(name, ".L") &&
	       GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN &&
	       GELF_ST_VISIBILITY(symbol->st_other) != STV_INTERNAL;
}

static u8 binding_of(const GElf_Sym *symbol)
{
	const int binding = GELF_ST_BIND(symbol->st_info);

	return binding == STB_WEAK ? BINDING_WEAK : binding == STB_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

static void add_symbol(const struct elf_file *file, const GElf_Sym *symbol, const struct placed_section *section,
                       const char *name, u8 flags, struct symtab *symtab)
{
	u64 start = symbol->st_value + section->bias;

	flags |= GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? SYMBOL_INDIRECT : 0;

	/* The low bit marks Thumb code. */
	if (file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		start &= ~UINT64_C(1);
	if (symbol->st_size)
		symtab__add(symtab, start, symbol->st_size, name, binding_of(symbol), flags);
	else if (start < section->end)
		symtab__add(symtab, start, section->end - start, name, binding_of(symbol), flags | SYMBOL_SIZELESS);
}

static Elf_Scn *find_table(const struct elf_file *file, u32 type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	}
	return NULL;
}

static bool find_in_table(const struct elf_file *file, u32 type, const char *name, GElf_Sym *symbol)
{
	GElf_Shdr header;
	Elf_Scn *table = find_table(file, type, &header);
	const Elf_Data *strings = table ? elf_getdata(elf_getscn(file->elf, header.sh_link), NULL) : NULL;
	const size_t size = strlen(name) + 1;

	if (!strings || !strings->d_buf || (type == SHT_SYMTAB && strings->d_size > MOST_SEARCHED_NAME_BYTES) ||
	    !memmem(strings->d_buf, strings->d_size, name, size))
		return false;

	Elf_Data *entries = elf_getdata(table, NULL);

	for (int i = 0; gelf_getsym(entries, i, symbol); i++) {
		if (symbol->st_shndx != SHN_UNDEF && symbol->st_name <= strings->d_size - size &&
		    !memcmp((const char *)strings->d_buf + symbol->st_name, name, size))
			return true;
	}
	return false;
}

bool elf_file__find_symbol(const struct elf_file *file, const char *name, GElf_Sym *symbol)
{
	return find_in_table(file, SHT_DYNSYM, name, symbol) || find_in_table(file, SHT_SYMTAB, name, symbol);
}

bool elf_file__mentions(const struct elf_file *file, const char *name)
{
	const struct cursor names = elf_file__section_bytes(file, ".dynstr");

	return cursor__left(&names) && memmem(names.at, cursor__left(&names), name, strlen(name) + 1);
}

bool elf_file__read_symbols(const struct elf_file *file, bool dynamic, struct symtab *symtab)
{
	GElf_Shdr header;
	Elf_Scn *table = find_table(file, dynamic ? SHT_DYNSYM : SHT_SYMTAB, &header);
	Elf_Data *entries = table ? elf_getdata(table, NULL) : NULL;
	const Elf_Data *strings = entries ? elf_getdata(elf_getscn(file->elf, header.sh_link), NULL) : NULL;

	if (!strings || !strings->d_buf || !strings->d_size || ((const char *)strings->d_buf)[strings->d_size - 1])
		return false;

	const size_t count = entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	section_table sections = { 0 };
	Elf_Data *versions = dynamic ? elf_getdata(find_table(file, SHT_GNU_versym, &header), NULL) : NULL;
	const size_t first = symtab->symbols.count;
	bool has_ada = false;
	GElf_Sym symbol;

	place_sections(file, &sections);
	vec_reserve(&symtab->symbols, symtab->symbols.count + count);
	for (size_t i = 0; i < count && gelf_getsym(entries, (int)i, &symbol); i++) {
		if (symbol.st_shndx >= MIN(sections.count, (size_t)SHN_LORESERVE) || symbol.st_name >= strings->d_size)
			continue;

		const char *name = (const char *)strings->d_buf + symbol.st_name;
		GElf_Versym version = 0;

		if (versions)
			gelf_getversym(versions, (int)i, &version);
		if (is_wanted(&symbol, &sections.items[symbol.st_shndx], name))
			add_symbol(file, &symbol, &sections.items[symbol.st_shndx], name,
			           version & VERSION_HIDDEN ? SYMBOL_OBSOLETE : 0, symtab);
		/* Names are read only where that is cheap: GNAT's runtime is either imported, or has this variable. */
		if (symbol.st_shndx == SHN_UNDEF ||
		    (symbol.st_size == sizeof(u32) && binding_of(&symbol) == BINDING_GLOBAL))
			has_ada = has_ada || starts_with(name, "__gnat_") || !strcmp(name, "gnat_argc");
	}
	for (size_t i = first; has_ada && i < symtab->symbols.count; i++)
		symtab->symbols.items[i].flags |= SYMBOL_ADA;
	vec_free(&sections);
	return true;
}
