/* Looking after the build-id cache: adding files by name, listing entries and removing them. */
#pragma once

#include "util/base/outbuf.h"
#include "util/buildid/binaries.h"

/*
 * Adds an ELF file and its debug files, under `known_as`, an end of `path`, if that is given. With `replace`, they take
 * the place of the cached ones.
 */
int cache__add_path(const char *directory, const char *path, const char *known_as, bool replace, struct error *err);

/* Removes the entry of the file as it is now. */
int cache__remove_path(const char *directory, const char *path, struct error *err);

/* Removes every version that was cached under `path`, or all entries when that is NULL. */
int cache__purge(const char *directory, const char *path, struct error *err);

/* Each entry, sorted by name. */
void cache__visit(const char *directory, void (*visit)(void *context, const struct build_id *id, const char *path),
                  void *context);

/* A line for each binary with a build id that has no entry. */
void cache__format_missing(const char *directory, const binary_vec *binaries, struct outbuf *out);
