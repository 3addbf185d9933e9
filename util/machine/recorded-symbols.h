/* The symbols that simpleperf stores in a recording. They name the code whose binary stayed on the device. */
#pragma once

#include "util/perf-data/header.h"
#include "util/symbol/dso.h"

/* A zeroed one is ready. */
struct recorded_files {
	bool is_loaded;
	struct interner paths;
	VEC(struct recorded_file) files; /* by the path's number */
};

/* Gives the identity its symbols, and brings both into the form that upstream's mappings have. */
void recorded_files__apply(struct recorded_files *files, const struct header *header, struct dsos *dsos,
                           struct mapping *mapping, struct dso_identity *identity);
void recorded_files__free(struct recorded_files *files);
