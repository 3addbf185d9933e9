/* Kernel symbols in the text form of /proc/kallsyms. */
#pragma once

#include "util/symbol/symtab.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* A module's cached kallsyms begin with this symbol, at the address where the module was loaded. */
#define MODULE_START_SYMBOL "_module_start"

/*
 * Adds the symbols of one module, or of the kernel itself when `module` is NULL. `text` is cut up in place, and the
 * names point into it. Addresses that kptr_restrict has zeroed are skipped.
 */
void kallsyms__parse(char *text, size_t size, const char *module, struct symtab *symtab);

/* The address of a symbol of the kernel itself, or 0. Leaves `text` as it is. */
u64 kallsyms__address_of(const char *text, const char *name);

/* A module's cached kallsyms may begin with this and the number of bytes after that line. */
#define KALLSYMS_SIZE_LINE "# bytes "

/* False for a copy that was cut short. Looks only at the two ends of `text`, which needs no NUL. */
bool kallsyms__is_whole(const char *text, size_t size);
