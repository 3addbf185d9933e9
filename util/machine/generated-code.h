/* Keeps the maps of generated code with the DSO_JIT of their process. For machine.c. */
#pragma once

#include "util/machine/machine.h"

/* Completes the identity of a DSO_JIT mapping. */
void process__map_generated_code(struct machine *machine, struct process *process, struct dso_identity *identity,
                                 const char *mapping_path, u64 time);
void process__announce_jit_dump(struct machine *machine, struct process *process, const char *path, u64 time);

/* Call it once the child has its parent's maps. */
void process__inherit_generated_code(struct machine *machine, struct process *child, s32 pid,
                                     const struct process *parent, u64 time);
