/* Looking after the build-id cache: adding files by name, listing entries and removing them. */
#pragma once

#include "util/base/outbuf.h"
#include "util/buildid/binaries.h"

/* Adds an ELF file and its debug files. With `replace`, they take the place of the cached ones. */
int cache__add_path(const char *directory, const char *path, bool replace, struct error *err);

/* Removes the entry of the file as it is now. */
int cache__remove_path(const char *directory, const char *path, struct error *err);

/* Removes every version that was cached under `path`, or all entries when that is NULL. */
int cache__purge(const char *directory, const char *path, struct error *err);

/* A line for each entry, sorted by name. */
void cache__format(const char *directory, struct outbuf *out);

/* A line for each binary with a build id that has no entry. */
void cache__format_missing(const char *directory, const binary_vec *binaries, struct outbuf *out);
