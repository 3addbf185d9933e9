/* The SDT markers of the files in the build-id cache. A file counts while it is still the build that was cached. */
#pragma once

#include "util/base/build-id.h"
#include "util/base/vec.h"

struct cached_marker {
	char *provider, *name, *path;
	char build_id[BUILD_ID_TEXT_SIZE];
	bool is_ambiguous; /* another file has one of that name */
};

typedef VEC(struct cached_marker) cached_markers;

/* Sorted by name and then by path, and each once. `directory` may be NULL. */
void cached_markers__read(cached_markers *markers, const char *directory);
void cached_markers__free(cached_markers *markers);
#define auto_cached_markers __attribute__((cleanup(cached_markers__free)))

/* "sdt_PROVIDER:NAME", and if that is ambiguous "@PATH(ID)". The caller frees it. */
char *cached_marker__name(const struct cached_marker *marker);

/* Whether that is its file: PATH, the start of its build id, or PATH(ID). */
bool cached_marker__is_in(const struct cached_marker *marker, const char *file);
