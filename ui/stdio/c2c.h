/* c2c's report as text. */
#pragma once

#include "util/cmd/c2c/c2c.h"

void c2c__format_report(struct c2c *c2c, struct outbuf *out);

/* Nothing when no graphs are shown. */
void c2c__format_graph(struct c2c *c2c, const struct access_group *row, struct outbuf *out);
