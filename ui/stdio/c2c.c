#include "ui/stdio/c2c.h"

#include "ui/stdio/graph.h"
#include "util/cmd/c2c/text.h"

#define RULE "  ----------------------------------------------------------------------\n"

void c2c__format_graph(struct c2c *c2c, const struct access_group *row, struct outbuf *out)
{
	struct graph_printer printer = { .table = &c2c->graphs, .options = &c2c->report.graph };
	u32 graph_row;

	if (c2c__select_graph(c2c, row, &graph_row))
		graph_printer__format(&printer, graph_row, out);
	graph_printer__free(&printer);
}

static void put_headings(const char *title, const string_vec *text, struct outbuf *out)
{
	outbuf__putc(out, '\n');
	c2c__format_banner(title, out);
	outbuf__printf(out, "#\n%s\n%s\n%s\n#\n", text->items[0], text->items[1], text->items[2]);
}

void c2c__format_report(struct c2c *c2c, struct outbuf *out)
{
	auto_strings string_vec lines = { 0 }, rows = { 0 };

	c2c__format_lines(c2c, &lines);
	put_headings("Shared Data Cache Line Table", &lines, out);
	for (size_t i = C2C_HEADINGS; i < lines.count; i++)
		outbuf__printf(out, "%s\n", lines.items[i]);
	c2c__format_rows(c2c, 0, c2c->rows.count, &rows);
	put_headings("Shared Cache Line Distribution Pareto", &rows, out);
	for (size_t i = 0; i < c2c->rows.count; i++) {
		const struct access_group *row = &c2c->rows.items[i];

		if (c2c->lines.items[row->line].first_row == i) {
			outbuf__puts(out, i ? "\n" RULE : RULE);
			c2c__format_line_totals(c2c, row->line, out);
			outbuf__puts(out, "\n" RULE);
		}
		outbuf__printf(out, "%s\n", rows.items[C2C_HEADINGS + i]);
		c2c__format_graph(c2c, row, out);
	}
}
