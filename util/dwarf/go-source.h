#pragma once

#include "util/dwarf/source-index.h"

/* dso__source_frames() from a Go binary's own table. Zero when that lacks the address, or there is none. */
size_t dso__go_source_frames(struct dso *dso, u64 address, bool with_lines,
                             struct source_frame frames[MAX_SOURCE_FRAMES]);
