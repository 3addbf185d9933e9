/* Gives each process that generates code its own DSO_JIT, and tells that where its names are. For machine.c. */
#pragma once

#include "util/base/hashmap.h"
#include "util/base/vec.h"

struct machine;
struct process;
struct dso;
struct dso_identity;

/* The sections of FEATURE_JIT_CODE. */
struct jit_sections {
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

/* Completes the identity of a DSO_JIT mapping. */
void process__map_generated_code(struct machine *machine, struct process *process, struct dso_identity *identity,
                                 const char *mapping_path, u64 time);
void process__announce_jit_dump(struct machine *machine, struct process *process, const char *path, u64 time);

/* Call it once the child has its parent's maps. */
void process__inherit_generated_code(struct machine *machine, struct process *child, s32 pid,
                                     const struct process *parent, u64 time);

/* With machine.pools_generated_code: gives a DSO of its own to each running process that has names for its code. */
void machine__name_generated_code(struct machine *machine);

void jit_sections__free(struct jit_sections *sections);
