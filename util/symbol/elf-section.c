/* Debug sections, which may be compressed in three ways. */
#include "util/base/compress.h"
#include "util/symbol/elf-file.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* Real debug information stays far below the 1032 to 1 at which deflate ends. */
#define HIGHEST_RATIO 1032

static void read_compression_header(const struct elf_file *file, struct elf_section *section)
{
	const bool wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
	struct cursor header = cursor__split(&section->bytes, wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));
	const u32 type = cursor__u32(&header);

	cursor__take(&header, wide ? sizeof(u32) : 0);
	section->size = wide ? cursor__u64(&header) : cursor__u32(&header);
	section->packing = type == ELFCOMPRESS_ZSTD ? PACKING_ZSTD : PACKING_ZLIB;
}

static void read_zdebug_header(struct elf_section *section)
{
	struct cursor header = cursor__split(&section->bytes, strlen("ZLIB") + sizeof(u64));

	cursor__take(&header, strlen("ZLIB"));
	header.swap = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__;
	section->size = cursor__u64(&header);
	section->packing = PACKING_ZLIB;
}

Elf_Scn *elf_file__next_debug_section(const struct elf_file *file, Elf_Scn *after, const char *name,
                                      struct elf_section *section)
{
	GElf_Shdr header;
	Elf_Scn *found = elf_file__next_section(file, after, name, &header);

	*section = (struct elf_section){ 0 };
	if (found) {
		section->bytes = elf_file__bytes(file, header.sh_offset, header.sh_size);
		section->size = header.sh_size;
		if (header.sh_flags & SHF_COMPRESSED)
			read_compression_header(file, section);
		return found;
	}

	auto_free char *old_name = xasprintf(".z%s", name + 1);

	found = elf_file__next_section(file, after, old_name, &header);
	if (!found)
		return NULL;
	section->bytes = elf_file__bytes(file, header.sh_offset, header.sh_size);
	read_zdebug_header(section);
	return found;
}

bool elf_section__unpack(const struct elf_section *section, struct cursor *contents, u8 **block)
{
	const size_t stored = cursor__left(&section->bytes);

	*block = NULL;
	*contents = section->packing == PACKING_NONE ? section->bytes : (struct cursor){ 0 };
	if (section->packing == PACKING_NONE || section->bytes.failed)
		return !section->bytes.failed;

	/* The size is the file's claim, so not getting that much memory is the file's fault. */
	if (section->size / HIGHEST_RATIO > stored || !(*block = try_malloc(section->size + 1)))
		return false;
	if ((section->packing == PACKING_ZSTD ? unzstd_exact : inflate_exact)(section->bytes.at, stored, *block,
	                                                                      section->size))
		return false;
	(*block)[section->size] = '\0';
	*contents = cursor__over(*block, section->size, section->bytes.swap);
	return true;
}

bool elf_file__has_dwarf(const struct elf_file *file)
{
	struct elf_section section;

	return elf_file__debug_section(file, ".debug_info", &section);
}

bool elf_file__is_debug_only(const struct elf_file *file)
{
	return !elf_file__section(file, ".text", NULL) && !elf_file__section(file, ".dynsym", NULL) &&
	       (elf_file__has_dwarf(file) || elf_file__section(file, ".symtab", NULL));
}

u64 elf_file__detail(const struct elf_file *file)
{
	GElf_Shdr header;
	const u64 symbols = elf_file__section(file, ".symtab", &header) ? header.sh_size / sizeof(Elf32_Sym) : 0;

	if (file->is_truncated)
		return 0;
	return (symbols ? BIT(63) : 0) + (elf_file__has_dwarf(file) ? BIT(62) : 0) + symbols + 1;
}
