#include "util/dwarf/cfi-entries.h"

#include <dwarf.h>
#include <stdatomic.h>
#include <stdio.h>

#include "util/base/slices.h"

/* As in .eh_frame_hdr, both count from `base`. */
struct index_entry {
	s32 start, place;
};

struct unwind_entries {
	struct cursor section;
	u64 address;
	u8 word_size;

	struct cursor index; /* by rising start */
	u64 base;
	VEC(struct index_entry) own_index; /* a static program has no .eh_frame_hdr */
	struct slices slices;
	_Atomic u32 *sizes; /* of the index's functions; zero until read */

	pthread_mutex_t lock;
	struct hashmap symbols; /* by start */
	struct arena arena;
};

static void skip_leb128(struct cursor *bytes)
{
	while (cursor__u8(bytes) & 0x80)
		;
}

static u64 read_encoded(const struct unwind_entries *entries, struct cursor *bytes, u8 encoding)
{
	switch (encoding & 0xf) {
	case DW_EH_PE_absptr:
		return entries->word_size == sizeof(u64) ? cursor__u64(bytes) : cursor__u32(bytes);
	case DW_EH_PE_udata4:
		return cursor__u32(bytes);
	case DW_EH_PE_sdata4:
		return (u64)(s64)(s32)cursor__u32(bytes);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor__u64(bytes);
	default:
		cursor__fail(bytes);
		return 0;
	}
}

/* What follows the length. */
static struct cursor record_at(const struct unwind_entries *entries, u64 place)
{
	struct cursor rest = entries->section;

	cursor__take(&rest, place);
	return cursor__split(&rest, cursor__u32(&rest));
}

/* How the entries that share this common part (CIE) write addresses. */
static u8 read_encoding(const struct unwind_entries *entries, struct cursor common)
{
	cursor__u32(&common);
	cursor__u8(&common);

	const char *letter = cursor__string(&common);

	if (*letter != 'z')
		return *letter || common.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;

	/* Two alignments, the return address's register, and the size of what the letters describe. */
	for (int i = 0; i < 4; i++)
		skip_leb128(&common);
	for (letter++; *letter && *letter != 'R' && !common.failed; letter++) {
		if (*letter == 'P')
			read_encoded(entries, &common, cursor__u8(&common));
		else if (*letter == 'L')
			cursor__u8(&common);
	}

	const u8 encoding = *letter ? cursor__u8(&common) : DW_EH_PE_absptr;

	return common.failed ? DW_EH_PE_omit : encoding;
}

/* The size of the entry's function, or zero. */
static u32 read_bounds(const struct unwind_entries *entries, u64 place, u64 *start)
{
	struct cursor entry = record_at(entries, place);
	const u32 distance = cursor__u32(&entry);
	const u8 encoding =
		distance ? read_encoding(entries, record_at(entries, place + sizeof(u32) - distance)) : DW_EH_PE_omit;

	*start = read_encoded(entries, &entry, encoding);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		*start += entries->address + place + 2 * sizeof(u32);
	else if (encoding & 0xf0)
		return 0;

	const u64 size = read_encoded(entries, &entry, encoding);

	return entry.failed || size > INT32_MAX ? 0 : (u32)size;
}

static bool use_linker_index(struct unwind_entries *entries, const struct elf_file *image)
{
	GElf_Shdr header;

	if (!elf_file__section(image, ".eh_frame_hdr", &header))
		return false;

	struct cursor bytes = elf_file__bytes(image, header.sh_offset, header.sh_size);
	const u8 version = cursor__u8(&bytes), pointer = cursor__u8(&bytes), count = cursor__u8(&bytes);

	if (version != 1 || count != DW_EH_PE_udata4 || cursor__u8(&bytes) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	read_encoded(entries, &bytes, pointer);
	entries->index = cursor__split(&bytes, cursor__u32(&bytes) * (u64)sizeof(struct index_entry));
	entries->base = header.sh_addr;
	return !bytes.failed;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct index_entry *)a)->start, ((const struct index_entry *)b)->start);
}

static void build_index(struct unwind_entries *entries)
{
	entries->base = entries->address;
	for (u64 place = 0, start; place < MIN(cursor__left(&entries->section), (size_t)INT32_MAX);) {
		const struct cursor record = record_at(entries, place);

		if (record.failed)
			break;
		if (read_bounds(entries, place, &start))
			vec_push(&entries->own_index, (struct index_entry){ (s32)(start - entries->base), (s32)place });
		place += sizeof(u32) + cursor__left(&record);
	}
	vec_sort(&entries->own_index, compare_starts);
	entries->index =
		cursor__over(entries->own_index.items, entries->own_index.count * sizeof(struct index_entry), false);
}

static u64 index_word(const struct unwind_entries *entries, size_t entry, size_t field)
{
	const u32 word = load_u32(entries->index.at + entry * sizeof(struct index_entry) + field);

	return entries->base + (u64)(s64)(s32)(entries->index.swap ? bswap_32(word) : word);
}

static u64 start_of(const void *entries, size_t entry)
{
	return index_word(entries, entry, offsetof(struct index_entry, start));
}

static u32 size_of(const struct unwind_entries *entries, size_t entry)
{
	u32 size = atomic_load_explicit(&entries->sizes[entry], memory_order_relaxed);
	u64 start;

	if (size)
		return size;
	size = read_bounds(entries, index_word(entries, entry, offsetof(struct index_entry, place)) - entries->address,
	                   &start);
	size = start == start_of(entries, entry) ? size : 0;
	atomic_store_explicit(&entries->sizes[entry], size, memory_order_relaxed);
	return size;
}

static void *create_entries(struct dso *dso)
{
	struct unwind_entries *entries = xcalloc(1, sizeof(*entries));
	const struct elf_file *image = dso->image;
	GElf_Shdr header;

	pthread_mutex_init(&entries->lock, NULL);
	if (!elf_file__section(image, ".eh_frame", &header))
		return entries;
	entries->section = elf_file__bytes(image, header.sh_offset, header.sh_size);
	entries->address = header.sh_addr;
	entries->word_size = image->header.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(u64) : sizeof(u32);
	if (!use_linker_index(entries, image))
		build_index(entries);

	const size_t count = cursor__left(&entries->index) / sizeof(struct index_entry);

	slices__build(&entries->slices, entries, count, start_of);
	entries->sizes = xcalloc(count, sizeof(*entries->sizes));
	return entries;
}

static void destroy_entries(void *value)
{
	struct unwind_entries *entries = value;

	vec_free(&entries->own_index);
	slices__free(&entries->slices);
	free(entries->sizes);
	hashmap__free(&entries->symbols);
	arena__free(&entries->arena);
	pthread_mutex_destroy(&entries->lock);
	free(entries);
}

struct bounds {
	struct unwind_entries *entries;
	u64 start;
	u32 size, inside;
	u32 own_size; /* up to the next entry, if that begins sooner */
};

static bool find_bounds(struct dso *dso, u64 offset, struct bounds *bounds)
{
	u64 address;

	if (!dso || (dso->identity.kind != DSO_FILE && dso->identity.kind != DSO_VDSO) || !dso__image(dso) ||
	    !elf_file__address_of(dso->image, offset, &address))
		return false;

	struct unwind_entries *entries = dso__attachment(dso, DSO_UNWIND_ENTRIES, create_entries, destroy_entries);
	const u32 *slice = slices__find(&entries->slices, address);

	if (!slice)
		return false;

	size_t low = slice[0];

	for (size_t length = slice[1] - low + 1; length > 1; length -= length / 2)
		low += start_of(entries, low + length / 2) <= address ? length / 2 : 0;
	bounds->entries = entries;
	bounds->start = start_of(entries, low);
	bounds->size = size_of(entries, low);
	bounds->own_size = (low + 1) * sizeof(struct index_entry) < cursor__left(&entries->index)
	                           ? (u32)MIN((u64)bounds->size, start_of(entries, low + 1) - bounds->start)
	                           : bounds->size;
	bounds->inside = (u32)(address - bounds->start);
	return address - bounds->start < bounds->size && bounds->inside <= offset;
}

u32 dso__unnamed_offset(struct dso *dso, u64 offset, bool is_return)
{
	return dso__unnamed_offset_with_reach(dso, offset, is_return, &(struct reach){ 0 });
}

u32 dso__unnamed_offset_with_reach(struct dso *dso, u64 offset, bool is_return, struct reach *reach)
{
	struct bounds bounds;

	if (!find_bounds(dso, offset - is_return, &bounds)) {
		*reach = (struct reach){ 0 };
		return 0;
	}
	reach__narrow(reach, bounds.inside, 0, MAX(bounds.own_size, bounds.inside + 1));
	return bounds.inside + is_return;
}

const struct symbol *dso__unnamed_function(struct dso *dso, u64 offset)
{
	struct bounds bounds;
	char text[24];

	if (!find_bounds(dso, offset, &bounds))
		return NULL;

	struct unwind_entries *entries = bounds.entries;

	pthread_mutex_lock(&entries->lock);

	union hashmap_value *known = hashmap__slot(&entries->symbols, bounds.start, 0);

	if (!known->pointer) {
		snprintf(text, sizeof(text), "0x%016" PRIx64, offset - bounds.inside);

		const char *name = arena__memdup(&entries->arena, text, strlen(text) + 1);
		const struct symbol made = {
			.start = bounds.start, .size = bounds.size, .raw_name = name, .name = name
		};

		known->pointer = arena__memdup(&entries->arena, &made, sizeof(made));
	}

	const struct symbol *symbol = known->pointer;

	pthread_mutex_unlock(&entries->lock);
	return symbol;
}
