/*
 * A long copy of /proc/kallsyms, of which a report needs little. The kernel lists its own symbols by address, so the
 * text is cut into parts, and each is parsed when an address first falls into it.
 */
#pragma once

#include "util/symbol/symtab.h"

#define KALLSYMS_PART_SIZE (8 * KIB)

struct kallsyms_parts;

/* NULL if the file is short, out of order or without the symbol `anchor`: it is then to be read whole. */
struct kallsyms_parts *kallsyms_parts__open(const char *path, const char *anchor, size_t part_size);
void kallsyms_parts__delete(struct kallsyms_parts *parts);

/* The text of the first part, which has the anchor. On the heap. */
char *kallsyms_parts__first_text(const struct kallsyms_parts *parts, size_t *size);

/* Makes the other parts follow the table of the first. */
void kallsyms_parts__attach(struct kallsyms_parts *parts, struct symtab *first);
