/* Fills the build-id cache. Several processes may do so at once. */
#pragma once

#include "util/base/error.h"
#include "util/symbol/cache-lookup.h"

/* "NAME/ID", the entry's folder within the cache. The caller frees it. */
char *cache__entry_path(const struct build_id *id, const char *name);

/* Both keep a part that is there, whole and as good. `name` is the binary's path, or a name such as "[vdso]". */
int cache__add_elf(const char *directory, const struct build_id *id, const char *name, const char *part,
                   const struct elf_file *file, struct error *err);
int cache__add_text(const char *directory, const struct build_id *id, const char *name, const char *part,
                    const void *bytes, size_t size, struct error *err);

/* Puts the bytes in the place of a part that is there already. */
int cache__replace_bytes(const char *directory, const struct build_id *id, const char *name, const char *part,
                         const void *bytes, size_t size, struct error *err);

/* For symbol_options: a reader adds the running kernel's symbols, if the cache is its user's own. */
void cache__keep_kallsyms(const char *directory, const struct build_id *id, const char *text, size_t size);
