/* What a file's relocations say about the places that code refers through. */
#pragma once

#include "util/base/hashmap.h"
#include "util/symbol/elf-file.h"

struct reference {
	const char *raw_name; /* NULL when it has only an address */
	u64 address;          /* with the addend, if `has_address` */
	bool has_address;
};

/* A zeroed one is empty. */
struct references {
	struct hashmap by_place;
	struct arena arena;
};

/* A module's relocations of its code, or another file's of its GOT. Needs the file's libelf handle. */
void references__read(struct references *references, const struct elf_file *file);
void references__free(struct references *references);

static inline const struct reference *references__at(const struct references *references, u64 place)
{
	return hashmap__get(&references->by_place, place, 0).pointer;
}
