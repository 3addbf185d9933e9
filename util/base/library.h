/*
 * The optional libraries. Each is loaded when a command first needs it, so that it neither slows nor blocks the others.
 * A build without one's headers takes util/stubs/NAME.c in place of the files that use them. There, whatever
 * would make an object refuses, so the methods of that object cannot be reached.
 */
#pragma once

#include "util/base/error.h"

enum library {
	LIBRARY_ARCHIVE,
	LIBRARY_BPF,
	LIBRARY_CAPSTONE,
	LIBRARY_CLANG, /* not a library, but left out like one */
	LIBRARY_DEBUGINFOD,
	LIBRARY_JANSSON,
	LIBRARY_PFM,
	LIBRARY_SLANG,
	LIBRARY_UNWIND,
	LIBRARY_COUNT,
};

/* A function or variable of the library, and where its address goes in the caller's struct. */
struct library_symbol {
	const char *name;
	size_t offset;
};

const char *library__name(enum library library);

/* What perf uses it for. */
const char *library__purpose(enum library library);

/* Fills `addresses`. The library stays loaded. With no symbols, this only tells whether it can be. */
int library__load(enum library library, const struct library_symbol *symbols, size_t count, void *addresses,
                  struct error *err);

/* Says that this build lacks the library. Returns -1. */
int library__left_out(enum library library, struct error *err);
