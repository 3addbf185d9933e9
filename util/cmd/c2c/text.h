/* c2c's figures as text that is safe for a terminal, in upstream's layout. */
#pragma once

#include "util/cmd/c2c/c2c.h"

/* A table's lines begin with two of titles and one of dots. */
#define C2C_HEADINGS 3

void c2c__format_lines(const struct c2c *c2c, string_vec *text);
void c2c__format_rows(const struct c2c *c2c, size_t first, size_t count, string_vec *text);

/* The totals that stand above a line's rows. */
void c2c__format_line_totals(const struct c2c *c2c, size_t line, struct outbuf *out);

void c2c__format_banner(const char *title, struct outbuf *out);
void c2c__format_statistics(const struct c2c *c2c, struct outbuf *out);
