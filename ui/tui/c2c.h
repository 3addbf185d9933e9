/* c2c's browser: the table of lines, and above it the rows of one. */
#pragma once

#include "util/cmd/annotate/annotation.h"
#include "util/cmd/c2c/c2c.h"

typedef void c2c_graph_fn(struct c2c *c2c, const struct access_group *row, struct outbuf *out);

int browse_c2c(struct c2c *c2c, c2c_graph_fn *format_graph, const struct annotate_options *annotate, bool color,
               struct error *err);
