/* The running kernel's PMUs, as sysfs describes them. */
#pragma once

#include "util/event/evlist.h"

struct pmu {
	char *name;
	u32 type;
	bool is_core; /* counts the generic hardware events */
	int_vec cpus; /* the CPUs to open it on; empty for all */
};

typedef VEC(struct pmu) pmu_list;

/* Sorted by name. */
void pmus__scan(pmu_list *pmus);
void pmus__free(pmu_list *pmus);
