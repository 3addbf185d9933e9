/* The call graph under one row of a table. Only branches that pass the threshold are ever built. */
#pragma once

#include "util/base/sort.h"
#include "util/report/table.h"

enum graph_style {
	GRAPH_NONE,
	GRAPH_ABSOLUTE, /* "graph": percentages of all samples */
	GRAPH_FRACTAL,  /* percentages of the branch above */
	GRAPH_FLAT,
	GRAPH_FOLDED,
};

enum graph_order {
	ORDER_DEFAULT,
	ORDER_CALLER, /* from callers down to callees */
	ORDER_CALLEE,
};

enum graph_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

struct graph_options {
	enum graph_style style;
	enum graph_order order;
	enum graph_value value;
	enum granularity granularity;
	double threshold;   /* in percent */
	bool has_threshold; /* the user chose it */
	bool has_branches;  /* each stack begins with the sample's last branches */
	int limit;          /* of a row's top-level branches or chains; zero for none */
};

#define GRAPH_DEFAULTS                                                                                                 \
	{                                                                                                              \
		.style = GRAPH_ABSOLUTE, .threshold = 0.5                                                              \
	}

/* The argument of report's -g, such as "fractal,2,callee". */
int graph_options__parse(struct graph_options *options, const char *text, struct error *err);

struct call_node {
	u32 location;
	u32 parent, first_child, child_count; /* children are neighbours, heaviest first */
	struct weight total;
	struct weight below; /* of all its children, even those under the threshold */
};

/* Node 0 stands for the row. A zeroed tree is empty, and can be built again and again. */
struct call_tree {
	VEC(struct call_node) nodes;

	VEC(struct walker) walkers;
	VEC(struct own_sample) own_samples;
	VEC(struct pending_node) pending;
	keyed_vec order;
};

void call_tree__build(struct call_tree *tree, const struct table *table, u32 row, const struct graph_options *options);
void call_tree__free(struct call_tree *tree);
