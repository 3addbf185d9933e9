/* The cache lines that cores take from each other, and within each the offsets and code that touch it. */
#pragma once

#include "util/cmd/c2c/access.h"
#include "util/perf-data/numa.h"
#include "util/report/report.h"

enum c2c_display {
	CONTENTION_DEFAULT,
	CONTENTION_TOTAL,
	CONTENTION_LOCAL,
	CONTENTION_REMOTE,
	CONTENTION_PEER,
};

/* What tells the rows of a line apart, besides their offsets. */
enum coalescing {
	BY_PID = 1 << 0,
	BY_TID = 1 << 1,
	BY_CODE = 1 << 2,
	BY_DSO = 1 << 3,
};

enum node_detail {
	NODE_IDS,
	NODE_SHARES,
	NODE_CPUS,
	NODE_DETAIL_COUNT
};

struct c2c_options {
	enum c2c_display contention;
	u32 coalescing;
	enum node_detail node_detail;
	bool double_lines, shows_all, whole_names, no_source;
	struct report_request graphs; /* the stacks of the rows and, with `addresses`, what annotation needs */
};

struct access {
	u64 owner, place; /* a byte of memory: its process or shared file, and the address or offset there */
	u64 address, physical, ip;
	const struct frame *frame;
	const char *comm;
	u32 kinds, weight;
	s32 pid, tid, cpu;
};

/* A line, or a row of one. */
struct access_group {
	const struct access *first, *end;
	struct access_counts counts;
	u32 first_row, row_count; /* of a line */
	u32 line;                 /* of a row */
};

struct c2c {
	struct c2c_options options;
	const struct session *session;
	u64 line_size;
	u32_vec cpu_nodes;
	memory_ranges memory;

	VEC(struct access) accesses; /* of the contended lines */
	struct access_counts all, contended;
	u64 contended_lines;
	VEC(struct access_group) lines, rows; /* those that are shown, in order */

	struct report report;
	struct table graphs;
	struct hashmap graph_rows;
	u32 series;
};

/* The session must outlive it. Free it even on failure. */
int c2c__load(struct c2c *c2c, const struct c2c_options *options, struct session *session, struct error *err);
void c2c__free(struct c2c *c2c);

/* The kinds of load that the lines are ranked by. */
u32 c2c__contended_kinds(const struct c2c *c2c);

static inline u64 c2c__line_address(const struct c2c *c2c, const struct access_group *line)
{
	return line->first->address & ~(c2c->line_size - 1);
}

/* The row in c2c->graphs, whose percentages are then of the row's line. False when no graphs are shown. */
bool c2c__select_graph(struct c2c *c2c, const struct access_group *row, u32 *graph_row);
