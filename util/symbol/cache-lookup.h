/*
 * Reads the build-id cache, which has upstream's layout: DIR/NAME/ID/ holds the parts kept for one binary, and
 * DIR/.build-id/ID[:2]/ID[2:] links to that folder. util/buildid writes it.
 */
#pragma once

#include "util/symbol/dso.h"

#define CACHE_LINKS ".build-id"
#define CACHE_PART_ELF "elf"
#define CACHE_PART_DEBUG "debug"
#define CACHE_PART_KALLSYMS "kallsyms"
#define CACHE_PART_VDSO "vdso"
#define CACHE_PART_KCORE "kcore" /* ours */

/* Ours, for what a recording gives no id: they are filed under dso__cache_id(). */
#define CACHE_PART_COPY "copy"
#define CACHE_PART_PERF_MAP "map"
#define CACHE_PART_JIT_DUMP "jitdump"

/* ROOT/.build-id/ID[:2]/ID[2:], which is also how distributions file debug files. The caller frees it. */
char *build_id__link_path(const char *root, const struct build_id *id);

/* The part that stands for the binary itself. */
const char *cache__main_part(const char *name);

/* The path of a part, or NULL, also for truncated kallsyms. `directory` may be NULL. The caller frees it. */
char *cache__find(const char *directory, const struct build_id *id, const char *part);

/* An ELF part, unless it is truncated or has the size of `known`, a copy that the caller has. That may be NULL. */
struct elf_file *cache__open(const char *directory, const struct build_id *id, const char *part,
                             const struct elf_file *known);

/* What the cache files it under: its id or, without one, a checksum of its place in one recording. */
struct build_id dso__cache_id(const struct dso *dso);
