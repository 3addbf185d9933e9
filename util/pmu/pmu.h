/* The running kernel's PMUs, as sysfs describes them. SYSFS_PATH in the environment replaces /sys. */
#pragma once

#include "util/event/evlist.h"

struct pmu {
	char *name, *directory;
	u32 type;
	bool is_core; /* counts the generic hardware events */
	int_vec cpus; /* the CPUs to open it on; empty for all */
};

typedef VEC(struct pmu) pmu_list;

/* Sorted by name. */
void pmus__scan(pmu_list *pmus);
void pmus__free(pmu_list *pmus);
#define auto_pmus __attribute__((cleanup(pmus__free)))

/* Whether CPUs of different kinds each have a core PMU of their own. */
bool pmus__are_hybrid(const pmu_list *pmus);

/* Whether `pattern` names it: exactly, as a glob, or without the "uncore_" or "_N" of one among many alike. */
bool pmu__matches(const struct pmu *pmu, const char *pattern);

/* These append the names of its events and of the terms that it defines. */
void pmu__list_events(const struct pmu *pmu, string_vec *names);
void pmu__list_terms(const struct pmu *pmu, string_vec *names);

/* The terms that one of its events stands for, such as "event=0x3c,umask=1", or NULL. The caller frees them. */
char *pmu__event_terms(const struct pmu *pmu, const char *event);
bool pmu__has_event(const struct pmu *pmu, const char *event);

/* Takes the unit, the scale and the flags from the files beside one of its events. */
void pmu__read_counting(const struct pmu *pmu, const char *event, struct evsel_counting *counting);

/* The bits of the attr that hold a term's value, lowest first. */
struct pmu_field {
	u32 config; /* 0 to 3 */
	u64 bits;
};

/* config and config1 to config3, which every event has. */
bool pmu_field__whole(struct pmu_field *field, const char *name);
bool pmu__find_field(const struct pmu *pmu, const char *term, struct pmu_field *field);

u64 pmu_field__max(const struct pmu_field *field);
void pmu_field__store(const struct pmu_field *field, u64 value, union attr_storage *storage);
