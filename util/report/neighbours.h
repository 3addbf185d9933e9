/* The direct callers and callees of one function. A stack counts once for each, however deep it recurses. */
#pragma once

#include "util/report/table.h"

struct neighbour {
	u32 location; /* any of the function's */
	u32 covered_until;
	u64 period;
};

typedef VEC(struct neighbour) neighbour_vec;

struct neighbours {
	neighbour_vec callers, callees; /* heaviest first */
	u64 total, self;
};

/* `function` is a profile__function_id(). Of the zoom, only the choice of tasks applies. */
void neighbours__find(struct neighbours *neighbours, const struct profile *profile, u32 series, const struct zoom *zoom,
                      u64 function);
void neighbours__free(struct neighbours *neighbours);
