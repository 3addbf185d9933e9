#include "ui/stdio/hierarchy.h"

#include "util/report/hierarchy.h"

#define LEVEL_INDENT 3

static void put_separated_header(const struct columns *columns, struct outbuf *out)
{
	outbuf__puts(out, "# ");
	for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
		for (u32 i = 0; key_is_sum(column->key) && i < columns->table->options.series_count; i++)
			outbuf__printf(out, "%s%s", column->title, columns->style->separator);
	}
	columns__format_level_titles(columns, out);
	outbuf__putc(out, '\n');
}

static void put_header(const struct columns *columns, int indent, struct outbuf *out)
{
	int sums_width = indent - 2;

	outbuf__puts(out, "# ");
	for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
		const int width = column->width * (int)columns->table->options.series_count;

		if (key_is_sum(column->key)) {
			outbuf__printf(out, "%*s  ", indent + width, column->title);
			sums_width += width + 2;
			indent = 0;
		}
	}

	const size_t start = out->size;

	columns__format_level_titles(columns, out);

	const int keys_width = (int)(out->size - start);

	outbuf__puts(out, "\n# ");
	outbuf__fill(out, '.', sums_width);
	outbuf__puts(out, "  ");
	outbuf__fill(out, '.', keys_width);
	outbuf__puts(out, "\n#\n");
}

static void put_line(const struct columns *columns, const struct hierarchy *hierarchy,
                     const struct hierarchy_node *node, struct outbuf *out)
{
	bool first = true;

	outbuf__fill(out, ' ', (s64)node->level * LEVEL_INDENT);
	for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
		if (key_is_sum(column->key)) {
			columns__format_gap(columns, first, out);
			columns__format_sums(columns, column, hierarchy__sums(hierarchy, node), out);
			first = false;
		}
	}
	outbuf__fill(out, ' ', columns->style->separator ? 0 : (s64)(hierarchy->levels.count - 1) * LEVEL_INDENT);
	columns__format_gap(columns, first, out);
	columns__format_text(columns, columns__find(columns, hierarchy->levels.ids[node->level]), node->row, true, out);
	outbuf__putc(out, '\n');
}

void hierarchy__format(const struct columns *columns, struct graph_printer *graphs, double percent_limit,
                       size_t most_rows, struct outbuf *out)
{
	auto_struct(hierarchy) hierarchy = { 0 };
	struct key_list shown = { 0 };

	for (int i = 0; i < columns->count; i++)
		key_list__add(&shown, columns->items[i].key);
	hierarchy__build(&hierarchy, columns->table, &shown, percent_limit);
	if (!hierarchy.levels.count)
		return;
	if (!columns->style->quiet && columns->style->separator)
		put_separated_header(columns, out);
	else if (!columns->style->quiet)
		put_header(columns, (hierarchy.levels.count - 1) * LEVEL_INDENT, out);
	hierarchy.nodes.count = MIN(hierarchy.nodes.count, most_rows);
	vec_for_each(node, &hierarchy.nodes) {
		put_line(columns, &hierarchy, node, out);
		if (hierarchy__is_leaf(&hierarchy, node))
			graph_printer__format(graphs, node->row, out);
	}
}
