/* Names each PLT stub after the relocation of the GOT slot that it jumps through. */
#include "arch/plt.h"

#include "util/base/hashmap.h"
#include "util/symbol/elf-file.h"

struct stub {
	struct plt_stub decoded;
	u64 start, size;
};

/* What the dynamic linker puts into a slot: an imported function, or what an IFUNC's resolver returns. */
struct got_slot {
	const char *name;
	u64 resolver;
};

struct plt_reader {
	const struct elf_file *file;
	const struct plt_shape *shape;
	VEC(struct stub) stubs;
	u64 got_bases[2];
	struct hashmap slots; /* by address */
	size_t unfilled;
	struct arena arena;
};

struct relocations {
	GElf_Shdr header;
	Elf_Data *entries, *symbols;
	size_t count, entry_size, strings;
};

static const struct plt_shape *shape_of(const struct elf_file *file)
{
	switch (file->header.e_machine) {
	case EM_X86_64:
		return &plt_x86_64;
	case EM_386:
		return &plt_i386;
	case EM_AARCH64:
		return &plt_arm64;
	default:
		return NULL;
	}
}

static void find_stubs(struct plt_reader *reader, const char *section)
{
	const size_t first = reader->stubs.count;
	GElf_Shdr header;

	if (!elf_file__section(reader->file, section, &header))
		return;
	for (struct cursor code = elf_file__bytes(reader->file, header.sh_offset, header.sh_size);
	     cursor__left(&code);) {
		struct stub stub = { .start = header.sh_addr + header.sh_size - cursor__left(&code) };
		u32 skip = 1;

		if (reader->shape->decode(code, stub.start, &stub.decoded, &skip)) {
			struct stub *previous = reader->stubs.count > first ? vec_last(&reader->stubs) : NULL;

			if (previous)
				previous->size = MIN(previous->size, stub.start - previous->start);
			stub.size = MIN(stub.decoded.longest, cursor__left(&code));
			vec_push(&reader->stubs, stub);
		}
		cursor__take(&code, ALIGN_UP(skip, reader->shape->alignment));
	}
}

static bool open_relocations(Elf *elf, Elf_Scn *section, struct relocations *table)
{
	GElf_Shdr symbols;

	*table = (struct relocations){ 0 };
	if (!gelf_getshdr(section, &table->header) || !(table->header.sh_flags & SHF_ALLOC) ||
	    (table->header.sh_type != SHT_RELA && table->header.sh_type != SHT_REL))
		return false;
	table->entries = elf_getdata(section, NULL);
	table->entry_size = gelf_fsize(elf, table->header.sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL, 1, EV_CURRENT);
	table->count = table->entries ? table->entries->d_size / table->entry_size : 0;
	if (gelf_getshdr(elf_getscn(elf, table->header.sh_link), &symbols)) {
		table->symbols = elf_getdata(elf_getscn(elf, table->header.sh_link), NULL);
		table->strings = symbols.sh_link;
	}
	return true;
}

static bool read_relocation(const struct relocations *table, u64 index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (index >= table->count)
		return false;
	if (table->header.sh_type == SHT_RELA)
		return gelf_getrela(table->entries, (int)index, relocation);
	if (!gelf_getrel(table->entries, (int)index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static void find_slots_of_lazy_stubs(struct plt_reader *reader)
{
	Elf_Scn *section =
		elf_file__section(reader->file, ".rela.plt", NULL) ?: elf_file__section(reader->file, ".rel.plt", NULL);
	struct relocations table;
	GElf_Rela relocation;

	if (!open_relocations(reader->file->elf, section, &table))
		return;
	vec_for_each(stub, &reader->stubs) {
		struct plt_stub *decoded = &stub->decoded;
		const u64 unit = decoded->kind == PLT_RELOCATION_OFFSET ? table.entry_size : 1;

		if ((decoded->kind == PLT_RELOCATION_INDEX || decoded->kind == PLT_RELOCATION_OFFSET) &&
		    read_relocation(&table, decoded->target / unit, &relocation))
			*decoded = (struct plt_stub){ .target = relocation.r_offset, .kind = PLT_SLOT };
	}
}

/* Zero when it is not known. */
static u64 slot_address(const struct stub *stub, u64 got_base)
{
	if (stub->decoded.kind == PLT_SLOT_FROM_GOT)
		return got_base ? got_base + stub->decoded.target : 0;
	return stub->decoded.kind == PLT_SLOT ? stub->decoded.target : 0;
}

static void list_slots(struct plt_reader *reader)
{
	GElf_Shdr header;

	reader->got_bases[0] = elf_file__section(reader->file, ".got.plt", &header) ? header.sh_addr : 0;
	reader->got_bases[1] = elf_file__section(reader->file, ".got", &header) ? header.sh_addr : 0;
	vec_for_each(stub, &reader->stubs) {
		for (size_t i = 0; i < ARRAY_SIZE(reader->got_bases); i++) {
			const u64 address = slot_address(stub, reader->got_bases[i]);

			if (address && !hashmap__get(&reader->slots, address, 0).pointer)
				hashmap__slot(&reader->slots, address, 0)->pointer =
					arena__zalloc(&reader->arena, sizeof(struct got_slot));
		}
	}
	reader->unfilled = reader->slots.count;
}

/* i386 keeps a relocation's addend in the place that it changes. */
static u64 stored_addend(const struct elf_file *file, u64 address)
{
	u64 offset;

	if (!elf_file__offset_of(file, address, &offset))
		return 0;

	struct cursor word = elf_file__bytes(file, offset, sizeof(u32));

	return cursor__u32(&word);
}

static void fill_slot(struct plt_reader *reader, const struct relocations *table, const GElf_Rela *relocation)
{
	struct got_slot *slot = hashmap__get(&reader->slots, relocation->r_offset, 0).pointer;
	GElf_Sym symbol;

	if (!slot || slot->name || slot->resolver)
		return;
	if (GELF_R_TYPE(relocation->r_info) == reader->shape->indirect_relocation)
		slot->resolver = table->header.sh_type == SHT_RELA ? (u64)relocation->r_addend
		                                                   : stored_addend(reader->file, relocation->r_offset);
	else if (gelf_getsym(table->symbols, (int)GELF_R_SYM(relocation->r_info), &symbol) && symbol.st_name)
		slot->name = elf_strptr(reader->file->elf, table->strings, symbol.st_name);
	reader->unfilled -= slot->name || slot->resolver;
}

/* From the end, where these relocations lie: a large library has hundreds of thousands of others before them. */
static void fill_slots(struct plt_reader *reader)
{
	Elf *elf = reader->file->elf;
	struct relocations table;
	GElf_Rela relocation;
	size_t sections = 0;

	elf_getshdrnum(elf, &sections);
	while (reader->unfilled && sections--) {
		if (!open_relocations(elf, elf_getscn(elf, sections), &table))
			continue;
		for (size_t i = table.count; reader->unfilled && i && read_relocation(&table, i - 1, &relocation); i--)
			fill_slot(reader, &table, &relocation);
	}
}

static struct got_slot *slot_of(const struct plt_reader *reader, const struct stub *stub, u64 got_base)
{
	struct got_slot *slot = hashmap__get(&reader->slots, slot_address(stub, got_base), 0).pointer;

	return slot && (slot->name || slot->resolver) ? slot : NULL;
}

/* Linkers differ on the section that %ebx points to, but only the right one explains every stub. */
static u64 choose_got_base(const struct plt_reader *reader)
{
	size_t explained[2] = { 0 };

	vec_for_each(stub, &reader->stubs) {
		for (size_t i = 0; i < ARRAY_SIZE(explained); i++)
			explained[i] += slot_of(reader, stub, reader->got_bases[i]) != NULL;
	}
	return reader->got_bases[explained[1] > explained[0]];
}

/* An IFUNC's symbol lies at its resolver, unless the linker moved it to the stub. Names with '$' are linkers' labels.
 */
static void name_indirect_slots(const struct plt_reader *reader, u64 got_base, const struct symtab *symtab)
{
	struct hashmap best = { 0 };
	struct symbol none = { 0 };

	vec_for_each(stub, &reader->stubs) {
		const struct got_slot *slot = slot_of(reader, stub, got_base);

		if (slot && slot->resolver) {
			hashmap__slot(&best, slot->resolver, 0)->pointer = &none;
			hashmap__slot(&best, stub->start, 0)->pointer = &none;
		}
	}
	for (size_t i = 0; best.count && i < symtab->symbols.count; i++) {
		struct symbol *symbol = &symtab->symbols.items[i];
		const struct symbol *holder = hashmap__get(&best, symbol->start, 0).pointer;

		if (!holder || strchr(symbol->raw_name, '$'))
			continue;

		const int advantage = (symbol->flags & SYMBOL_INDIRECT) - (holder->flags & SYMBOL_INDIRECT);

		if (holder == &none || advantage > 0 || (!advantage && symbol__is_better_name(symbol, holder)))
			hashmap__slot(&best, symbol->start, 0)->pointer = symbol;
	}
	vec_for_each(stub, &reader->stubs) {
		struct got_slot *slot = slot_of(reader, stub, got_base);

		if (!slot || !slot->resolver)
			continue;

		const struct symbol *at_resolver = hashmap__get(&best, slot->resolver, 0).pointer;
		const struct symbol *at_stub = hashmap__get(&best, stub->start, 0).pointer;

		slot->name =
			(at_stub == &none || (at_resolver->flags & SYMBOL_INDIRECT) ? at_resolver : at_stub)->raw_name;
	}
	hashmap__free(&best);
}

static void add_stub(const struct stub *stub, const struct got_slot *slot, struct symtab *symtab)
{
	auto_free char *nameless = slot->name ? NULL : xasprintf("*ABS*+0x%" PRIx64, slot->resolver);
	const char *target = slot->name ?: nameless;
	const size_t length = strcspn(target, "@");
	char *name = arena__alloc(&symtab->names, length + sizeof("@plt"));

	memcpy(mempcpy(name, target, length), "@plt", sizeof("@plt"));
	symtab__add(symtab, stub->start, stub->size, name, BINDING_GLOBAL, SYMBOL_STUB);
}

void elf_file__read_plt(const struct elf_file *file, struct symtab *symtab)
{
	static const char *const sections[] = { ".plt", ".plt.got", ".plt.sec", ".plt.bnd", ".iplt" };
	struct plt_reader reader = { .file = file, .shape = shape_of(file) };

	for (size_t i = 0; reader.shape && i < ARRAY_SIZE(sections); i++)
		find_stubs(&reader, sections[i]);
	if (!reader.stubs.count)
		return;
	find_slots_of_lazy_stubs(&reader);
	list_slots(&reader);
	fill_slots(&reader);

	const u64 got_base = choose_got_base(&reader);

	name_indirect_slots(&reader, got_base, symtab);
	vec_for_each(stub, &reader.stubs) {
		const struct got_slot *slot = slot_of(&reader, stub, got_base);

		if (slot)
			add_stub(stub, slot, symtab);
	}
	vec_free(&reader.stubs);
	hashmap__free(&reader.slots);
	arena__free(&reader.arena);
}
