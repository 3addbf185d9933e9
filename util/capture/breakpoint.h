/* Completes mem: events: the address of a symbol, and a length and access mode that the CPU can watch. */
#pragma once

#include "util/capture/target.h"

/* Symbols are looked for in the target's process first, then in the kernel. A command must be loaded already. */
int evsel__place_breakpoint(struct evsel *evsel, const struct target *target, struct error *err);
