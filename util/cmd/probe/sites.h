/* From a probe point to the addresses that it stands for. */
#pragma once

#include "util/cmd/probe/syntax.h"
#include "util/cmd/probe/target.h"
#include "util/symbol/sdt.h"

struct probe_site {
	u64 address;
	const char *function;             /* readable; for a marker, its name */
	const struct function_copy *copy; /* NULL until variables are asked for, and without debug information */
	struct sdt_marker marker;
	bool is_return;
};

typedef VEC(struct probe_site) probe_sites;

/* Finds at least one. With `for_variables` each gets its copy, and an entry moves to where the parameters are in place.
 */
int probe_sites__find(probe_sites *sites, struct probe_target *target, const struct probe_point *point,
                      bool for_variables, struct arena *arena, struct error *err);

/* The functions that a point names, each with its copy and source file. */
int probe_sites__find_definitions(probe_sites *sites, struct probe_target *target, const struct probe_point *point,
                                  struct arena *arena, struct error *err);

/* Appends the few lines of `starts` that are nearest to `line`, as they would be typed. */
void append_nearest_lines(const line_starts *starts, u32 line, struct error *err);
