/* Libraries that are loaded when a command first needs them, so that they neither slow nor block the others. */
#pragma once

#include "util/base/error.h"

/* A function or variable of the library, and where its address goes in the caller's struct. */
struct library_symbol {
	const char *name;
	size_t offset;
};

struct library {
	const char *name;    /* for people */
	const char *soname;  /* for dlopen() */
	const char *package; /* on Debian and Ubuntu */
	const struct library_symbol *symbols;
	size_t symbol_count;
};

/* Fills `addresses`. The library stays loaded. */
int library__load(const struct library *library, void *addresses, struct error *err);
