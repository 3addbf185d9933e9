/* What rows of counts and rows of figures share: the fields at their start, which say when and where. */
#pragma once

#include "util/base/json.h"
#include "util/cmd/stat/rows.h"

#define CGROUP_WIDTH 16

struct bin_kind {
	const char *name;
	int width;
	bool shows_cpus; /* and keeps the rows of a bin together */
};

struct stat_table {
	const struct tally *tally;
	const struct row_style *style;
	const struct bin_kind *kind;
	int unit_width, name_width;
	bool has_cgroups;
	struct outbuf *out;
};

struct stat_table stat_table__lay_out(const struct tally *tally, const struct row_style *style, struct outbuf *out);

/* These start a row, or for text a heading too. */
void stat_table__start_heading(const struct stat_table *table);
void stat_table__start_text(const struct stat_table *table, const struct bin *bin, u32 cpus);
void stat_table__start_csv(const struct stat_table *table, const struct bin *bin, u32 cpus);
struct json stat_table__start_json(const struct stat_table *table, const struct bin *bin, u32 cpus);

/* With the separator after it. */
void stat_table__put_field(const struct stat_table *table, const char *name);
