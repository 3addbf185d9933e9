/* An ELF file in memory. It holds no descriptor. Its libelf handle is for one thread at a time. */
#pragma once

#include <gelf.h>

#include "util/base/build-id.h"
#include "util/base/cursor.h"
#include "util/symbol/symtab.h"

struct elf_segment {
	u64 offset, address, size, alignment;
	bool executable;
};

struct elf_file {
	char *path;
	u8 *bytes;
	size_t size;
	bool mapped, is_truncated;
	Elf *elf;
	GElf_Ehdr header;
	struct build_id build_id;
	VEC(struct elf_segment) segments;
};

/* NULL when it is not a regular ELF file. Compressed files, as kernel modules often are, are unpacked. */
struct elf_file *elf_file__open(const char *path);
struct elf_file *elf_file__from_fd(int fd, const char *path);

/* Takes ownership of the heap block `bytes`, even on failure. */
struct elf_file *elf_file__from_memory(void *bytes, size_t size, const char *name);
void elf_file__close(struct elf_file *file);
DEFINE_GUARD(elf_file, elf_file__close);

/* A section with contents in this file, after `section` if that is not NULL. `header` may be NULL. */
Elf_Scn *elf_file__next_section(const struct elf_file *file, Elf_Scn *section, const char *name, GElf_Shdr *header);

static inline Elf_Scn *elf_file__section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	return elf_file__next_section(file, NULL, name, header);
}

/* A section's bytes as stored; empty when it is absent. */
struct cursor elf_file__section_bytes(const struct elf_file *file, const char *name);

/* A part of the file; failed when it does not lie within it. */
struct cursor elf_file__bytes(const struct elf_file *file, u64 offset, u64 size);

struct elf_section {
	struct cursor bytes; /* as stored, after any compression header */
	u64 size;            /* once unpacked */
	enum {
		PACKING_NONE,
		PACKING_ZLIB,
		PACKING_ZSTD
	} packing;
};

/* Finds ".debug_NAME" or the older ".zdebug_NAME". An absent section is empty. */
Elf_Scn *elf_file__next_debug_section(const struct elf_file *file, Elf_Scn *after, const char *name,
                                      struct elf_section *section);

static inline bool elf_file__debug_section(const struct elf_file *file, const char *name, struct elf_section *section)
{
	return elf_file__next_debug_section(file, NULL, name, section);
}

/* Needs no libelf, so no lock. The caller frees *block, even on failure; it is NULL if nothing was compressed. */
bool elf_section__unpack(const struct elf_section *section, struct cursor *contents, u8 **block);

bool elf_file__has_dwarf(const struct elf_file *file);
bool elf_file__is_debug_only(const struct elf_file *file);
u64 elf_file__lowest_code(const struct elf_file *file);

/* Stripping keeps the build id. Of two files with one id, the one with more detail names more. Zero when truncated. */
u64 elf_file__detail(const struct elf_file *file);

/* Translate between file offsets and link-time addresses. These only read what is fixed at open. */
bool elf_file__address_of(const struct elf_file *file, u64 offset, u64 *address);
bool elf_file__offset_of(const struct elf_file *file, u64 address, u64 *offset);

/* Stands in for a build id in a file that has none. */
struct build_id elf_file__content_id(const struct elf_file *file);

/*
 * Adds the symbols of .symtab, or of .dynsym, and returns whether the file has that table. Their names point into
 * the file. A kernel module's get their offsets from the start of its code once loaded.
 */
bool elf_file__read_symbols(const struct elf_file *file, bool dynamic, struct symtab *symtab);

/* One that the file defines, without reading them all. Only a small .symtab is searched. */
bool elf_file__find_symbol(const struct elf_file *file, const char *name, GElf_Sym *symbol);

/* Whether it exports or imports a symbol whose name ends so. */
bool elf_file__mentions(const struct elf_file *file, const char *name);

#define SECTION_NOT_LOADED UINT64_MAX

/* Appends where each section lies among the addresses of those symbols, by its index. */
void elf_file__section_addresses(const struct elf_file *file, u64_vec *addresses);

/* Adds NAME@plt for each stub. Call it last: the stubs of IFUNCs take their names from `symtab`. */
void elf_file__read_plt(const struct elf_file *file, struct symtab *symtab);
