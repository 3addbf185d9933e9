/* Which processor this is, and the facts about it that formulas use. */
#pragma once

#include "util/pmu/pmu.h"

/*
 * As the vendors' maps have it: "GenuineIntel-6-8F-8", or Arm's MIDR in hex; empty if unknown. PERF_CPUID in the
 * environment replaces it. `core` may be NULL. The caller frees it.
 */
char *cpu__identify(const struct pmu *core);

/*
 * The pattern is a regular expression, with or without the stepping. A MIDR matches that part, from that revision on.
 */
bool cpu__matches(const char *id, const char *pattern);

/* The value of "#name", or NAN. `cpus` are those that are counted, and NULL when tasks are. */
double cpu__constant(const char *name, const struct pmu *core, const int_vec *cpus);
