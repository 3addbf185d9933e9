/*
 * A libdw handle over only those sections of a file that name code. libdw would inflate every compressed section,
 * slowly, and knows no zstd. It also never sees a link to another file here, so it searches for nothing but .dwo files.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/symbol/elf-file.h"

enum dwarf_section_id {
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_LINE_STR,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_LINE, /* libdw gets this and the rest only from dwarf_reader__open_whole() */
	SECTION_LOC,
	SECTION_LOCLISTS,
	SECTION_TYPES,
	SECTION_FRAME,
	SECTION_COUNT,
};

struct dwarf_section {
	struct elf_section stored;
	struct cursor contents; /* empty until loaded, and when damaged */
	u8 *unpacked;
	bool loaded;
};

struct dwarf_reader {
	const struct elf_file *file;
	struct dwarf_section sections[SECTION_COUNT];
	size_t lent; /* how many of them libdw gets */
	Elf *elf;
	Dwarf *dwarf;
};

/* Only finds the sections, which needs the lock of the file's DSO. */
void dwarf_reader__init(struct dwarf_reader *reader, const struct elf_file *file);

/* Unpacks them and sets reader->dwarf. Fails when they are damaged. */
bool dwarf_reader__open(struct dwarf_reader *reader);

/* Applies a kernel module's relocations, which needs the lock of the file's DSO. */
void dwarf_reader__relocate(struct dwarf_reader *reader, size_t sections);

/* Opens a zeroed reader over sections that lie elsewhere. `like` gives the class and the byte order. */
bool dwarf_reader__open_parts(struct dwarf_reader *reader, const struct elf_file *like,
                              const struct cursor sections[SECTION_COUNT]);

/* As dwarf_reader__open(), with the sections that describe data too, and with a kernel module's relocations applied. */
bool dwarf_reader__open_whole(struct dwarf_reader *reader);
void dwarf_reader__close(struct dwarf_reader *reader);

/*
 * Moves from a skeleton unit to the one in its .dwo file. Fails when that is absent or from another build. Unlike
 * split.h this knows no packages, but libdw then links the two units, as the locations of variables need.
 */
bool dwarf_reader__enter_split_unit(const struct dwarf_reader *reader, Dwarf_Die *root);

/* A section's contents, unpacked on first use. */
struct cursor dwarf_reader__section(struct dwarf_reader *reader, enum dwarf_section_id id);
