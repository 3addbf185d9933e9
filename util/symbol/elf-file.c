#include "util/symbol/elf-file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/checksum.h"
#include "util/base/compress.h"
#include "util/base/file.h"

#define LARGEST_UNPACKED_FILE (1 * GIB)
#define SMALLEST_PAGE (4 * KIB)

static bool is_foreign_order(const struct elf_file *file)
{
	return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

struct cursor elf_file__bytes(const struct elf_file *file, u64 offset, u64 size)
{
	struct cursor whole = cursor__over(file->bytes, file->size, is_foreign_order(file));

	cursor__take(&whole, offset);
	return cursor__split(&whole, size);
}

static void scan_notes(struct elf_file *file, u64 offset, u64 size)
{
	const struct cursor notes = elf_file__bytes(file, offset, size);

	if (!file->build_id.size)
		build_id__from_notes(&file->build_id, notes.at, cursor__left(&notes), notes.swap);
}

/* A debug file has lost its segments' offsets. Linkers place each at the first offset that suits its address. */
static void restore_segment_offsets(struct elf_file *file)
{
	u64 next_free = 0;

	vec_for_each(segment, &file->segments) {
		segment->offset = next_free + (segment->address - next_free) % segment->alignment;
		next_free = segment->offset + segment->size;
	}
}

static void read_layout(struct elf_file *file)
{
	bool code_removed = false;
	GElf_Shdr section;
	GElf_Phdr program;
	size_t count = 0;

	file->is_truncated =
		elf_file__bytes(file, file->header.e_shoff, (u64)file->header.e_shnum * file->header.e_shentsize)
			.failed;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		if (!gelf_getshdr(scn, &section) || section.sh_type == SHT_NOBITS)
			continue;
		file->is_truncated |= elf_file__bytes(file, section.sh_offset, section.sh_size).failed;
		if (section.sh_type == SHT_NOTE)
			scan_notes(file, section.sh_offset, section.sh_size);
	}
	elf_getphdrnum(file->elf, &count);
	for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &program); i++) {
		if (program.p_type == PT_NOTE)
			scan_notes(file, program.p_offset, program.p_filesz);
		if (program.p_type != PT_LOAD)
			continue;
		file->is_truncated |=
			!file->header.e_shoff && elf_file__bytes(file, program.p_offset, program.p_filesz).failed;
		vec_push(&file->segments,
		         (struct elf_segment){ program.p_offset, program.p_vaddr, program.p_memsz,
		                               MAX(program.p_align, SMALLEST_PAGE), program.p_flags & PF_X });
		code_removed |=
			(program.p_flags & PF_X) && !(program.p_flags & PF_W) && program.p_filesz < program.p_memsz;
	}
	if (code_removed)
		restore_segment_offsets(file);
}

static struct elf_file *adopt(void *bytes, size_t size, bool mapped, const char *path)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));

	*file = (struct elf_file){ .path = xstrdup(path), .bytes = bytes, .size = size, .mapped = mapped };
	file->elf = size >= sizeof(Elf32_Ehdr) ? elf_memory(bytes, size) : NULL;
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header)) {
		elf_file__close(file);
		return NULL;
	}
	read_layout(file);
	return file;
}

/* libelf keeps its version in a global, so it is set before any thread starts. */
__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct elf_file *elf_file__from_memory(void *bytes, size_t size, const char *name)
{
	return adopt(bytes, size, false, name);
}

struct elf_file *elf_file__from_fd(int fd, const char *path)
{
	struct stat status;

	if (fstat(fd, &status) || status.st_size <= 0)
		return NULL;

	const size_t size = (size_t)status.st_size;
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

	if (bytes == MAP_FAILED)
		return NULL;

	const enum codec codec = codec__detect(bytes, size);
	struct outbuf unpacked = { 0 };

	if (codec == CODEC_NONE)
		return adopt(bytes, size, true, path);
	if (decompress_all(codec, bytes, size, &unpacked, LARGEST_UNPACKED_FILE))
		unpacked.size = 0;
	munmap(bytes, size);
	return adopt(unpacked.data, unpacked.size, false, path);
}

struct elf_file *elf_file__open(const char *path)
{
	auto_close const int fd = open_regular(path);

	return fd < 0 ? NULL : elf_file__from_fd(fd, path);
}

void elf_file__close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->mapped)
		munmap(file->bytes, file->size);
	else
		free(file->bytes);
	vec_free(&file->segments);
	free(file->path);
	free(file);
}

Elf_Scn *elf_file__next_section(const struct elf_file *file, Elf_Scn *section, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unused;
	size_t names;

	header = header ? header : &unused;
	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		const char *found =
			gelf_getshdr(section, header) ? elf_strptr(file->elf, names, header->sh_name) : NULL;

		if (found && header->sh_type != SHT_NOBITS && !strcmp(found, name))
			return section;
	}
	return NULL;
}

struct cursor elf_file__section_bytes(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	return elf_file__section(file, name, &header) ? elf_file__bytes(file, header.sh_offset, header.sh_size)
	                                              : (struct cursor){ 0 };
}

bool elf_file__address_of(const struct elf_file *file, u64 offset, u64 *address)
{
	const struct elf_segment *found = NULL;

	/* The zero-filled tail of one segment can overlap the next in the file, so the last match is the real one. */
	vec_for_each(segment, &file->segments) {
		if (offset - segment->offset < segment->size && (!found || !found->executable))
			found = segment;
	}
	if (found)
		*address = offset - found->offset + found->address;
	return found;
}

bool elf_file__offset_of(const struct elf_file *file, u64 address, u64 *offset)
{
	vec_for_each(segment, &file->segments) {
		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

u64 elf_file__lowest_code(const struct elf_file *file)
{
	u64 lowest = UINT64_MAX;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) && header.sh_size)
			lowest = MIN(lowest, header.sh_addr);
	}
	return lowest;
}

struct build_id elf_file__content_id(const struct elf_file *file)
{
	return checksum__id(file->bytes, file->size);
}
