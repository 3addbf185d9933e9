#include "util/symbol/go-table.h"

struct go_table {
	bool is_found;
	struct pclntab table;

	pthread_mutex_t lock;
	struct hashmap inlined; /* by name, of which the table has each once */
	struct arena arena;
};

/* A position-independent binary may hold its pointers only as the addends of relocations. */
struct pointers {
	const struct elf_file *image;
	struct cursor relocations;
	u8 size;
};

static struct cursor bytes_from(const struct elf_file *image, u64 address)
{
	vec_for_each(segment, &image->segments) {
		const u64 at = address - segment->address;

		if (at < segment->size && segment->offset + at < image->size)
			return elf_file__bytes(image, segment->offset + at,
			                       MIN(segment->size - at, image->size - segment->offset - at));
	}
	return (struct cursor){ .failed = true };
}

static u64 read_word(const struct pointers *pointers, struct cursor *bytes)
{
	return pointers->size == sizeof(u64) ? cursor__u64(bytes) : cursor__u32(bytes);
}

static bool next_relocation(const struct pointers *pointers, struct cursor *rest, u64 *place, u64 *addend)
{
	*place = read_word(pointers, rest);
	read_word(pointers, rest);
	*addend = read_word(pointers, rest);
	return !rest->failed;
}

static u64 pointer_at(const struct pointers *pointers, u64 base, u64 index)
{
	const u64 address = base + index * pointers->size;
	struct cursor bytes = bytes_from(pointers->image, address), rest = pointers->relocations;
	const u64 stored = read_word(pointers, &bytes);

	for (u64 place, addend; !stored && next_relocation(pointers, &rest, &place, &addend);) {
		if (place == address)
			return addend;
	}
	return stored;
}

/* The first place in the section that points to `target`, or zero. */
static u64 find_pointer(const struct pointers *pointers, const char *section, u64 target)
{
	struct cursor rest = pointers->relocations;
	GElf_Shdr header;

	if (!elf_file__section(pointers->image, section, &header))
		return 0;

	struct cursor words = elf_file__bytes(pointers->image, header.sh_offset, header.sh_size);

	for (u64 place = header.sh_addr; cursor__left(&words); place += pointers->size) {
		if (read_word(pointers, &words) == target)
			return place;
	}
	for (u64 place, addend; next_relocation(pointers, &rest, &place, &addend);) {
		if (addend == target && place - header.sh_addr < header.sh_size)
			return place;
	}
	return 0;
}

/* Only the runtime's data on the module says where the code and the trees of inlined calls are. */
static bool read_module(struct pclntab *table, const struct elf_file *image, u64 address, u64 names)
{
	struct pointers pointers = { image, elf_file__section_bytes(image, ".rela.dyn"), table->word_size };

	/* As Go's own linker calls it. */
	if (!cursor__left(&pointers.relocations))
		pointers.relocations = elf_file__section_bytes(image, ".rela");

	const u64 module =
		find_pointer(&pointers, ".go.module", address) ?: find_pointer(&pointers, ".noptrdata", address);

	if (!module || pointer_at(&pointers, module, GO_MODULE_NAMES) != names)
		return false;
	table->text = pointer_at(&pointers, module, GO_MODULE_TEXT);
	table->function_data = bytes_from(image, pointer_at(&pointers, module, GO_MODULE_FUNCTION_DATA(table)));
	return true;
}

static bool find_in_section(struct pclntab *table, const struct elf_file *image, const char *section)
{
	GElf_Shdr header;
	int tries = 8; /* a program may hold other programs as data */

	if (!elf_file__section(image, section, &header))
		return false;

	struct cursor bytes = elf_file__bytes(image, header.sh_offset, header.sh_size);

	for (u64 address = header.sh_addr; tries && cursor__left(&bytes); address += sizeof(u32), cursor__u32(&bytes)) {
		if (!pclntab__open(table, bytes))
			continue;
		if (read_module(table, image, address, address + (u64)(table->names.at - bytes.at)))
			return true;
		tries--;
	}
	return false;
}

static void *create_table(struct dso *dso)
{
	/* An external linker merges the second into the third. */
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro" };
	struct go_table *go = xcalloc(1, sizeof(*go));

	pthread_mutex_init(&go->lock, NULL);
	if (!elf_file__section(dso->image, ".noptrdata", NULL))
		return go;
	for (size_t i = 0; !go->is_found && i < ARRAY_SIZE(sections); i++)
		go->is_found = find_in_section(&go->table, dso->image, sections[i]);
	return go;
}

static void destroy_table(void *value)
{
	struct go_table *go = value;

	hashmap__free(&go->inlined);
	arena__free(&go->arena);
	pthread_mutex_destroy(&go->lock);
	free(go);
}

const struct pclntab *dso__go_table(struct dso *dso)
{
	if (dso->identity.kind != DSO_FILE || !dso__image(dso))
		return NULL;

	const struct go_table *go = dso__attachment(dso, DSO_GO_TABLE, create_table, destroy_table);

	return go->is_found ? &go->table : NULL;
}

void pclntab__read_symbols(const struct pclntab *table, struct symtab *symtab)
{
	struct go_function function;

	for (u32 i = 0; i < table->function_count && pclntab__function(table, i, &function); i++)
		symtab__add(symtab, function.start, pclntab__code_size(table, &function), function.name, BINDING_GLOBAL,
		            0);
}

const struct symbol *dso__go_inlined_function(struct dso *dso, const char *name)
{
	struct go_table *go = dso__attachment(dso, DSO_GO_TABLE, create_table, destroy_table);
	const struct symbol made = { .raw_name = name, .name = name, .flags = SYMBOL_INLINED };

	pthread_mutex_lock(&go->lock);

	union hashmap_value *known = hashmap__slot(&go->inlined, (uintptr_t)name, 0);
	const struct symbol *symbol = known->pointer = known->pointer ?: arena__memdup(&go->arena, &made, sizeof(made));

	pthread_mutex_unlock(&go->lock);
	return symbol;
}
