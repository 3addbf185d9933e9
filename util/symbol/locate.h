/* Finds the files of a DSO, for the functions of dso.h, which hold its lock. */
#pragma once

#include "util/symbol/dso.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Sets dso->problem when it fails. */
struct elf_file *locate_image(struct dso *dso);

/* `image` and `user`, the file whose DWARF refers to the shared one, may be NULL. */
struct elf_file *locate_debug_file(const struct dso *dso, const struct elf_file *image);
struct elf_file *locate_dwz_file(const struct dso *dso, const struct elf_file *user);

/* Where split DWARF may be. `user` is the file with the skeleton units, one of which gives `directory` and `name`. */
void list_package_places(const struct dso *dso, const struct elf_file *user, string_vec *places);
void list_dwo_places(const struct dso *dso, const struct elf_file *user, const char *directory, const char *name,
                     string_vec *places);

/* The symbols that some distributions pack into a stripped binary, as an ELF file of their own. */
struct elf_file *open_mini_debug_info(const struct elf_file *image);

/* Opens the file if its build id is `id`, and takes ownership of `path`, which may be NULL. */
struct elf_file *open_matching(char *path, const struct build_id *id);

static inline struct elf_file *download_matching(const struct dso *dso, const struct build_id *id,
                                                 enum download_kind kind)
{
	return dso->options->download ? dso->options->download(dso, id, kind) : NULL;
}
