/* Keeps the maps of generated code with the DSO_JIT of their process. For machine.c. */
#pragma once

#include "util/machine/machine.h"

void process__map(struct machine *machine, struct process *process, const struct map *map);

/* Completes the identity of a DSO_JIT mapping. */
void process__map_generated_code(struct machine *machine, struct process *process, struct dso_identity *identity,
                                 const char *mapping_path, u64 time);
void process__announce_jit_dump(struct machine *machine, struct process *process, s32 pid, const char *path, u64 time);

/* Maps the functions that the process's jitdump places in a mapped file, where the file does not name them itself. */
void process__find_generated_code(struct machine *machine, struct process *process, const struct map *file, u64 time);

/* Call it once the child has its parent's maps. */
void process__inherit_generated_code(struct machine *machine, struct process *child, s32 pid,
                                     const struct process *parent, u64 time);
