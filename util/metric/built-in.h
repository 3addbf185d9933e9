/* The tables of built-in metrics. */
#pragma once

#include <stddef.h>

/*
 * An event, if the text starts with "event=", and otherwise a formula. Users see the formulas that built-in.c
 * describes, and the others only serve those. A table ends with a zeroed entry.
 */
struct built_in {
	const char *name, *text;
};

/* The first that matches a core counts. A list of them ends with a zeroed entry. */
struct core_model {
	const char *cpu;                  /* as cpu__matches() takes it */
	const char *pmu;                  /* on a hybrid CPU */
	const struct built_in *tables[6]; /* a later one overrides */
};

extern const struct core_model intel_cores[], amd_cores[], arm_cores[];
