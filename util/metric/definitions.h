/* The metrics that are known for this machine, and the events that their formulas name. Names ignore case. */
#pragma once

#include "util/base/interner.h"
#include "util/cli/config.h"
#include "util/pmu/pmu.h"

struct metric_group {
	const char *name;
	const struct metric_group *next;
};

/* A short name that one formula has for an event or a constant. */
struct formula_alias {
	const char *alias, *name;
	const struct formula_alias *next;
};

/* Of a metric, which has a formula, or of an event, which has terms. Absent strings are NULL. */
struct definition {
	const char *name;
	const char *core; /* it holds only for this core PMU */
	bool is_built_in;
	struct definition *namesake; /* an earlier one */

	const char *formula, *description, *unit;
	double scale; /* zero means one */
	const struct formula_alias *aliases;
	const struct metric_group *groups;
	bool is_hidden; /* it only serves other formulas */

	const char *terms;
	const char *pmu; /* what matches its PMUs, unless it counts on a core */
};

/* Which of the measured retirement latencies of an event stands for its own. */
enum latency_choice {
	LATENCY_MEAN,
	LATENCY_MIN,
	LATENCY_MAX,
};

struct definitions {
	enum latency_choice latency;
	pmu_list pmus;
	VEC(const struct pmu *) cores; /* a single NULL on a machine without any */
	VEC(struct definition *) all;
	struct interner names;           /* in lower case; its arena holds everything else too */
	VEC(struct definition *) latest; /* by name */
	string_vec notices;
};

/* Finds the PMUs, and defines nothing yet. */
void definitions__init(struct definitions *set, enum latency_choice latency);
void definitions__free(struct definitions *set);

/* Copies the strings of `model`. A later definition hides an earlier one. */
struct definition *definitions__add(struct definitions *set, const struct definition *model);
void definitions__add_alias(struct definitions *set, struct definition *metric, const char *alias, const char *name);

/* `groups` has semicolons between the names. */
void definitions__add_groups(struct definitions *set, struct definition *metric, const char *groups);
bool definition__is_in_group(const struct definition *metric, const char *group);

/* A formula means a name of its own origin, if there is one: a file may have the same metric in another unit. */
struct definition *definitions__find(const struct definitions *set, const char *name, bool is_event, const char *core,
                                     bool prefers_built_in);

/* Whether users get this metric by its name, on a core that may be NULL. */
bool definitions__offer(const struct definitions *set, const struct definition *metric, const struct pmu *core);

void definitions__add_built_in(struct definitions *set);

/* Those that the config names. */
int definitions__add_folders(struct definitions *set, const struct config *config, struct error *err);
