/* What is the same in recordings that are compared: their events, binaries and functions. Input 0 is the baseline. */
#pragma once

#include "util/profile/profile.h"

/* One event: its series in each recording that has it. The first is the baseline's. */
struct comparison {
	u32_vec series;
};

struct renamed_binary {
	const char *name, *alias;
};

struct pairing {
	struct profile *profile; /* finished */
	const char *const *inputs;
	u32 input_count;

	VEC(struct comparison) comparisons;
	struct hashmap dso_aliases; /* by interned names */
	VEC(struct renamed_binary) renamed;
};

/* Fills `comparisons`. */
int pairing__match_events(struct pairing *pairing, struct error *err);

/* Pairing takes the only events of two recordings for the same, but cycles and nanoseconds do not subtract. */
bool series__have_one_unit(const struct series *a, const struct series *b);

/* Fills the rest, and makes the names in the profile agree. */
void pairing__match_names(struct pairing *pairing, const struct dsos *dsos);
void pairing__free(struct pairing *pairing);

/* The length of a name without what optimizers append to their copies of a function. */
u32 function_stem_length(const char *name);
