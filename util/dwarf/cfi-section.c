#include "util/dwarf/cfi-section.h"

#define LARGEST_SECTION (1 * GIB)
#define NAMES "\0.shstrtab\0.debug_frame\0.eh_frame"
#define DEBUG_FRAME_NAME sizeof("\0.shstrtab")
#define EH_FRAME_NAME sizeof("\0.shstrtab\0.debug_frame")

/* Everything before the section's contents, for either ELF class. */
#define APPEND_HEADERS(bits, out, original, name, address, size)                                                       \
	do {                                                                                                           \
		struct headers {                                                                                       \
			Elf##bits##_Ehdr file;                                                                         \
			Elf##bits##_Shdr sections[3];                                                                  \
			char names[sizeof(NAMES)];                                                                     \
		} headers = {                                                                                          \
			.file = { .e_type = ET_EXEC,                                                                   \
			          .e_machine = (original)->e_machine,                                                  \
			          .e_version = EV_CURRENT,                                                             \
			          .e_shoff = offsetof(struct headers, sections),                                       \
			          .e_ehsize = sizeof(headers.file),                                                    \
			          .e_shentsize = sizeof(headers.sections[0]),                                          \
			          .e_shnum = ARRAY_SIZE(headers.sections),                                             \
			          .e_shstrndx = 1 },                                                                   \
			.sections[1] = { .sh_name = 1,                                                                 \
			                 .sh_type = SHT_STRTAB,                                                        \
			                 .sh_offset = offsetof(struct headers, names),                                 \
			                 .sh_size = sizeof(NAMES) },                                                   \
			.sections[2] = { .sh_name = (name),                                                            \
			                 .sh_addr = (address),                                                         \
			                 .sh_type = SHT_PROGBITS,                                                      \
			                 .sh_offset = sizeof(headers),                                                 \
			                 .sh_size = (size) },                                                          \
			.names = NAMES,                                                                                \
		};                                                                                                     \
		memcpy(headers.file.e_ident, (original)->e_ident, EI_NIDENT);                                          \
		outbuf__put(out, &headers, sizeof(headers));                                                           \
	} while (0)

bool cfi__isolate_debug_frame(const struct elf_file *file, struct outbuf *out)
{
	struct elf_section section;
	struct cursor contents;
	auto_free u8 *block = NULL;

	if (!elf_file__debug_section(file, ".debug_frame", &section) || section.bytes.swap || !section.size ||
	    section.size > LARGEST_SECTION || !elf_section__unpack(&section, &contents, &block))
		return false;
	if (file->header.e_ident[EI_CLASS] == ELFCLASS64)
		APPEND_HEADERS(64, out, &file->header, DEBUG_FRAME_NAME, 0, section.size);
	else
		APPEND_HEADERS(32, out, &file->header, DEBUG_FRAME_NAME, 0, section.size);
	outbuf__put(out, contents.at, cursor__left(&contents));
	return true;
}

void cfi__wrap_eh_frame(struct cursor section, u64 address, const struct unwind_abi *abi, struct outbuf *out)
{
	const GElf_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, abi->word_size == 8 ? ELFCLASS64 : ELFCLASS32,
		             ELFDATA2LSB, EV_CURRENT },
		.e_machine = abi->elf_machine,
	};
	const size_t size = cursor__left(&section);

	if (abi->word_size == 8)
		APPEND_HEADERS(64, out, &header, EH_FRAME_NAME, address, size);
	else
		APPEND_HEADERS(32, out, &header, EH_FRAME_NAME, address, size);
	outbuf__put(out, section.at, size);
}
