/* From a probe point to the addresses that it stands for. */
#pragma once

#include "util/base/error.h"
#include "util/base/source-text.h"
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

/* Finds the entry of at least one. */
int find_function_entries(probe_sites *sites, struct probe_target *target, const struct probe_point *point,
                          bool with_inlined, struct arena *arena, struct error *err);

/* Whether calls enter there: it is code, and not a part that the compiler split off. */
bool is_function_entry(const struct probe_target *target, const struct symbol *symbol);

/* Readable, without the marks of a symbol version or of a compiler's clone. The caller frees it. */
char *function_name_of(const struct symbol *symbol);

/* Adds the site unless the same is there already. */
void probe_sites__add(probe_sites *sites, struct probe_site site);

/* With a `folder`, looks there first, for ever fewer of the last parts of `path`. */
int source_text__find(struct source_text *source, const char *path, const char *folder, struct error *err);

/* Blanks count in neither. */
bool source_text__line_matches(const struct source_text *source, u32 line, const char *glob);
