/* Completes mem: events: the address of a symbol, and a length and access mode that the CPU can watch. */
#pragma once

#include "util/capture/target.h"

/* Symbols are looked for in the target's process first, then in the kernel. A command is loaded for that. */
int evlist__place_breakpoints(struct evlist *evlist, const struct target *target, struct workload *workload,
                              struct error *err);
