/* What the two halves of the pprof export share. Field numbers are those of pprof's profile.proto. */
#pragma once

#include "util/export/export.h"
#include "util/export/protobuf.h"
#include "util/profile/profile.h"

enum profile_field {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE,
	PPROF_MAPPING,
	PPROF_LOCATION,
	PPROF_FUNCTION,
	PPROF_STRING,
	PPROF_TIME = 9,
	PPROF_DURATION,
	PPROF_PERIOD_TYPE,
	PPROF_PERIOD,
	PPROF_DEFAULT_SAMPLE_TYPE = 14,
};

struct pprof {
	const struct profile *profile;
	struct outbuf out;
	struct outbuf message, part, text; /* scratch, from the outer to the inner */
	struct interner strings;
	u32 *location_ids; /* for each of the profile's locations; from one, in an order that is the same in each run */
};

/* Its place in the string table. Readers print strings as they are and want UTF-8, so they are escaped. */
static inline u32 pprof__string(struct pprof *pprof, const char *text)
{
	pprof->text.size = 0;
	outbuf__put_name(&pprof->text, text);
	return interner__add(&pprof->strings, outbuf__string(&pprof->text), pprof->text.size);
}

/* Writes the mappings, locations and functions, and fills `location_ids`. */
void pprof__put_code(struct pprof *pprof, const struct dsos *dsos);
