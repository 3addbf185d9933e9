/*
 * The build-id cache, in upstream's layout: DIR/NAME/ID/ holds the parts kept for one binary, and
 * DIR/.build-id/ID[:2]/ID[2:] links to that folder. Several processes may fill it at once.
 */
#pragma once

#include "util/base/build-id.h"
#include "util/base/error.h"

#define CACHE_LINKS ".build-id"
#define CACHE_PART_ELF "elf"
#define CACHE_PART_DEBUG "debug"
#define CACHE_PART_KALLSYMS "kallsyms"
#define CACHE_PART_VDSO "vdso"

/* Ours, for what a recording gives no id: they are filed under dso__cache_id(). */
#define CACHE_PART_COPY "copy"
#define CACHE_PART_PERF_MAP "map"
#define CACHE_PART_JIT_DUMP "jitdump"

/* ROOT/.build-id/ID[:2]/ID[2:], which is also how distributions file debug files. The caller frees it. */
char *build_id__link_path(const char *root, const struct build_id *id);

/* "NAME/ID", the entry's folder within the cache. The caller frees it. */
char *cache__entry_path(const struct build_id *id, const char *name);

/* The part that stands for the binary itself. */
const char *cache__main_part(const char *name);

/* The path of a part that is there, or NULL. `directory` may be NULL. The caller frees it. */
char *cache__find(const char *directory, const struct build_id *id, const char *part);

/* Both keep a part that is there already. `name` is the binary's path, or a name such as "[vdso]". */
int cache__add_file(const char *directory, const struct build_id *id, const char *name, const char *part, int fd,
                    struct error *err);
int cache__add_bytes(const char *directory, const struct build_id *id, const char *name, const char *part,
                     const void *bytes, size_t size, struct error *err);

/* Puts the bytes in the place of a part that is there already. */
int cache__replace_bytes(const char *directory, const struct build_id *id, const char *name, const char *part,
                         const void *bytes, size_t size, struct error *err);
