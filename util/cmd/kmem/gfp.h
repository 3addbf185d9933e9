/* The names of GFP masks, as the recording's own print format spells them, and short forms of those for a column. */
#pragma once

#include "util/base/interner.h"
#include "util/tracepoint/tracepoints.h"

struct gfp_mask {
	u64 value;
	char *name, *short_name;
};

struct gfp_names {
	VEC(struct gfp_mask) masks;
	struct hashmap places;
	struct interner flags, short_flags; /* a flag has the same number in both */
	int width;                          /* of the longest short name */
};

/* `sample` is an allocation with that mask. Returns the mask's number, which counts from zero. */
u32 gfp_names__add(struct gfp_names *names, u64 value, const struct tracepoint *tracepoint,
                   const struct sample *sample);
const struct gfp_mask *gfp_names__find(const struct gfp_names *names, u64 value);
void gfp_names__format_legend(const struct gfp_names *names, struct outbuf *out);
void gfp_names__free(struct gfp_names *names);
