/* Finds the files and symbols of a DSO. For this folder only. Loading happens with the DSO's lock held. */
#pragma once

#include "util/symbol/dso.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* These two set dso->problem when they fail. */
struct elf_file *locate_image(struct dso *dso);
void load_kernel_symbols(struct dso *dso);

struct elf_file *locate_debug_file(struct dso *dso);
struct elf_file *locate_dwz_file(struct dso *dso);

/* The symbols that some distributions pack into a stripped binary, as an ELF file of their own. */
struct elf_file *open_mini_debug_info(const struct elf_file *image);

enum download_kind {
	DOWNLOAD_EXECUTABLE,
	DOWNLOAD_DEBUG,
};

/* From the servers in DEBUGINFOD_URLS, if there are any. */
struct elf_file *download_matching(const struct dso *dso, const struct build_id *id, enum download_kind kind);

/* The name without its brackets. The caller frees it. */
char *dso__module_name(const struct dso *dso);

bool is_running_kernel(const struct dso_identity *identity);

/* Where the same build of the module is loaded now, or 0. */
u64 running_module_start(const struct dso_identity *identity, const char *name);

/* Opens the file if its build id is `id`, and takes ownership of `path`, which may be NULL. */
struct elf_file *open_matching(char *path, const struct build_id *id);

/* The --symfs directory without a trailing slash, or "". */
static inline const char *dso__root(const struct dso *dso)
{
	return dso->options->symfs ? dso->options->symfs : "";
}
