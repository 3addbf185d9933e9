/* Finds the files that another machine needs to name a DSO's addresses, in the cache or else where they came from. */
#pragma once

#include "util/symbol/dso.h"

struct part {
	struct build_id id;
	const char *name;
	const char *kind; /* one of CACHE_PART_* */
	const void *bytes;
	size_t size;
	const struct elf_file *file; /* NULL for text */
};

/* A zeroed one is empty. Its parts point into their DSOs, which must outlive it. */
struct parts {
	VEC(struct part) found;
	VEC(struct elf_file *) files;
	string_vec texts;
	char *running_kallsyms;
};

/* Adds the parts that are not among them yet. Fails when nothing was found that could name the DSO's addresses. */
bool parts__find(struct parts *parts, struct dso *dso);
void parts__free(struct parts *parts);

/* The CACHE_PART_* with this name, or NULL. */
const char *part_kind(const char *name);

bool part_is_elf(const char *kind);

/* Whether the file can be that part of the binary with the id, which may be a checksum. */
bool part_fits(const struct elf_file *file, const char *kind, const struct build_id *id);
