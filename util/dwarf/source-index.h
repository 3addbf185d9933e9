/*
 * What a DSO's debug information says of an address: the functions inlined there, and files and lines. Any thread may
 * ask. What was read once is shared and needs no lock, and the results live as long as the DSO.
 */
#pragma once

#include "util/symbol/dso.h"

#define MAX_SOURCE_FRAMES 256

/* One function at an address: there are several when code was inlined. */
struct source_frame {
	const struct symbol *function; /* with SYMBOL_INLINED, unless it is the frame's own symbol, which may be NULL */
	const char *file;              /* NULL when unknown */
	u32 line;
};

/* Without debug information, every address has one frame and no line. */
bool dso__has_source(struct dso *dso);

/*
 * Fills `frames`, innermost first, and returns how many there are: at least one. The last stands for the function that
 * has the symbol, and its `function` is left NULL. Within a DSO, inlined functions with equal names are one symbol.
 */
size_t dso__source_frames(struct dso *dso, u64 address, bool with_lines, struct source_frame frames[MAX_SOURCE_FRAMES]);
