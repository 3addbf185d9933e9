#include "util/symbol/sdt.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

static u64 read_address(const struct elf_file *file, struct cursor *note)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? cursor__u64(note) : cursor__u32(note);
}

static void read_marker(const struct elf_file *file, struct cursor note, sdt_markers *markers)
{
	struct sdt_marker marker = { .address = read_address(file, &note) };
	const u64 base = read_address(file, &note);
	GElf_Shdr section;

	/* Prelinking moves this section, but leaves the notes as they were. */
	const u64 shift = elf_file__section(file, ".stapsdt.base", &section) ? section.sh_addr - base : 0;

	marker.address += shift;
	marker.semaphore = read_address(file, &note);
	marker.semaphore += marker.semaphore ? shift : 0;
	marker.provider = cursor__string(&note);
	marker.name = cursor__string(&note);
	marker.operands = cursor__string(&note);
	if (!note.failed)
		vec_push(markers, marker);
}

void elf_file__read_markers(const struct elf_file *file, sdt_markers *markers)
{
	struct cursor notes = elf_file__section_bytes(file, ".note.stapsdt");

	while (cursor__left(&notes)) {
		const u64 owner_size = cursor__u32(&notes), size = cursor__u32(&notes), type = cursor__u32(&notes);
		struct cursor owner = cursor__split(&notes, ALIGN_UP(owner_size, 4));
		const struct cursor note = cursor__split(&notes, ALIGN_UP(size, 4));

		if (type == NOTE_TYPE && !strcmp(cursor__string(&owner), NOTE_OWNER))
			read_marker(file, note, markers);
	}
}
