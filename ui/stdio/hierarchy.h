/* --hierarchy: a table with one level for each sort key. */
#pragma once

#include "ui/columns.h"
#include "ui/stdio/graph.h"

void hierarchy__format(const struct columns *columns, struct graph_printer *graphs, double percent_limit,
                       size_t most_rows, struct outbuf *out);
