/* A row's call graph as text. */
#pragma once

#include "util/report/call-tree.h"

struct graph_printer {
	const struct table *table;
	const struct graph_options *options;
	bool color;
	bool row_names_function; /* its line begins with the symbol, which the graph then need not repeat */

	struct call_tree tree;
	struct outbuf margin;
};

void graph_printer__format(struct graph_printer *printer, u32 row, struct outbuf *out);
void graph_printer__free(struct graph_printer *printer);
