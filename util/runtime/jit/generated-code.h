/* Gives each process that generates code its own DSO_JIT, and tells that where its names are. */
#pragma once

#include "util/perf-data/header.h"
#include "util/symbol/dso.h"

/* The sections of a recording's FEATURE_JIT_CODE. */
struct jit_sections {
	const struct header *header;
	u64 recording; /* header__fingerprint() */
	size_t payload_size;
	VEC(struct stored_jit_section) all;
	struct hashmap newest; /* pid to a place in `all`, plus one */
};

struct process_code {
	struct dso *dso; /* NULL until there is generated code */
	struct dso *parent;
	bool is_pooled; /* some of it is mapped from a DSO that processes share */
	const char *dump_path;
	u64 forked_at, began_at; /* the latter is the last fork or exec; zero when that was not recorded */
};

/* Gives the process a new DSO, whose names are those that it had from `time` on. */
void process_code__create_dso(struct process_code *code, struct jit_sections *sections, struct dsos *dsos, s32 pid,
                              u64 time);

/* Of a running process. */
bool process_has_perf_map(s32 pid);

void jit_sections__free(struct jit_sections *sections);
