/* The first step of building a table: which locations its keys do not tell apart, and what they are called. */
#pragma once

#include "util/report/table.h"

/* Flags beside a group. */
#define PLACE_IS_KNOWN (1U << 28)
#define PLACE_IS_WANTED (1U << 29)
#define PLACE_IS_KERNEL (1U << 30)
#define PLACE_IS_CUT (1U << 31)
#define PLACE_FLAGS (PLACE_IS_KNOWN | PLACE_IS_WANTED | PLACE_IS_KERNEL | PLACE_IS_CUT)

_Static_assert(!(MOST_LOCATIONS & PLACE_FLAGS), "a group's number would run into its flags");

struct place_grouper {
	struct table *table;

	/* For each location. The caller provides them, zeroed. */
	u32 *groups; /* the first location with the same values for the table's keys */
	u32 *names;  /* in table->place_names */

	bool groups_by_location;
	struct interner values;
	u32_vec leaders;       /* for each of those */
	u32_vec names_of_dsos; /* by DSO number: a place in table->place_names, plus one */
	struct outbuf scratch;
};

void place_grouper__init(struct place_grouper *grouper, struct table *table, u32 *groups, u32 *names);
void place_grouper__free(struct place_grouper *grouper);

/* Sets the group and the names of one location. */
void place_grouper__add(struct place_grouper *grouper, u32 index);

/* The same for all. With groups_by_location that is cheap, and runs in parallel. */
void place_grouper__add_all(struct place_grouper *grouper);
