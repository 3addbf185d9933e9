/* Turns a variable and a path into it into one of the kernel's fetch arguments, such as +8(%di):s32. */
#pragma once

#include "util/cmd/probe/sites.h"

struct fetch {
	const char *name; /* NULL leaves it to the kernel, which counts arg1, arg2 and so on */
	const char *source;
	const char *type; /* may be NULL */
};

typedef VEC(struct fetch) fetch_vec;

/* Sets the source and the type. The error's code is ENODATA when only this place in the code is to blame. */
int fetch__compile(struct fetch *fetch, const struct probe_target *target, u64 address, const struct variable *variable,
                   const struct probe_argument *argument, struct arena *arena, struct error *err);

/* Fails when the kernel has no way to read the location. */
bool fetch__set_source(struct fetch *fetch, const struct probe_target *target, u64 address,
                       const struct variable_location *location, bool in_user_memory, struct arena *arena);

/* Appends arg1, arg2 and so on, with a warning for each that a probe cannot read. */
void fetch_marker_operands(fetch_vec *fetches, const struct probe_target *target, const struct sdt_marker *marker,
                           struct arena *arena);
