#include "ui/stdio/hierarchy.h"

#include "util/base/sort.h"

#define LEVEL_INDENT 3

struct hierarchy {
	const struct columns *columns;
	struct graph_printer *graphs;
	const struct column *levels[MAX_KEYS];
	int level_count;
	double percent_limit;
	struct outbuf *out;
};

static void put_level_titles(const struct hierarchy *hierarchy, struct outbuf *out)
{
	for (int level = 0; level < hierarchy->level_count; level++) {
		const char *title = hierarchy->levels[level]->title;

		outbuf__printf(out, "%s%s", level ? " / " : "", title + strspn(title, " "));
	}
}

static void put_separated_header(const struct hierarchy *hierarchy, struct outbuf *out)
{
	const struct columns *columns = hierarchy->columns;

	outbuf__puts(out, "# ");
	for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
		for (u32 i = 0; key_is_sum(column->key) && i < columns->table->options.series_count; i++)
			outbuf__printf(out, "%s%s", column->title, columns->style->separator);
	}
	put_level_titles(hierarchy, out);
	outbuf__putc(out, '\n');
}

static void put_header(const struct hierarchy *hierarchy, struct outbuf *out)
{
	const struct columns *columns = hierarchy->columns;
	int sums_width = (hierarchy->level_count - 1) * LEVEL_INDENT - 2;
	int indent = (hierarchy->level_count - 1) * LEVEL_INDENT;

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

	put_level_titles(hierarchy, out);

	const int keys_width = (int)(out->size - start);

	outbuf__puts(out, "\n# ");
	outbuf__fill(out, '.', sums_width);
	outbuf__puts(out, "  ");
	outbuf__fill(out, '.', keys_width);
	outbuf__puts(out, "\n#\n");
}

static void put_line(const struct hierarchy *hierarchy, int level, u32 row, const struct row_sums *sums)
{
	const struct columns *columns = hierarchy->columns;
	struct outbuf *out = hierarchy->out;
	bool first = true;

	outbuf__fill(out, ' ', (s64)level * LEVEL_INDENT);
	for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
		if (key_is_sum(column->key)) {
			columns__format_gap(columns, first, out);
			columns__format_sums(columns, column, sums, out);
			first = false;
		}
	}
	outbuf__fill(out, ' ', columns->style->separator ? 0 : (s64)(hierarchy->level_count - 1) * LEVEL_INDENT);
	columns__format_gap(columns, first, out);
	columns__format_text(columns, hierarchy->levels[level], row, true, out);
	outbuf__putc(out, '\n');
}

/* Sums up the rows from the first on that agree on the level's key, and returns how many they are. */
static size_t sum_group(const struct hierarchy *hierarchy, int level, const u32 *rows, size_t count,
                        struct row_sums *sums)
{
	const struct table *table = hierarchy->columns->table;
	size_t length = 0;

	memset(sums, 0, table->options.series_count * sizeof(*sums));
	for (; length < count && table__same_value(table, rows[0], rows[length], hierarchy->levels[level]->key);
	     length++) {
		for (u32 i = 0; i < table->options.series_count; i++) {
			const struct row_sums *more = table__sums(table, rows[length], i);

			weight__add(&sums[i].self, more->self);
			sums[i].kernel += more->kernel;
			sums[i].overhead += more->overhead;
		}
	}
	return length;
}

/* `rows` are in the order of the keys, and agree on those of the levels above. */
static void put_level(const struct hierarchy *hierarchy, int level, const u32 *rows, size_t count)
{
	const struct table *table = hierarchy->columns->table;
	auto_free struct row_sums *sums = xcalloc(table->options.series_count, sizeof(*sums));
	keyed_vec groups = { 0 };

	for (size_t first = 0, length; first < count; first += length) {
		length = sum_group(hierarchy, level, rows + first, count - first, sums);
		if (table__percent(table, sums->self.period, 0) >= hierarchy->percent_limit)
			vec_push(&groups, (struct keyed){ ~sums->self.period, first });
	}
	sort_keyed(groups.items, groups.count);
	vec_for_each(group, &groups) {
		const u32 *members = rows + group->value;
		const size_t length = sum_group(hierarchy, level, members, count - group->value, sums);

		put_line(hierarchy, level, members[0], sums);
		if (level + 1 < hierarchy->level_count)
			put_level(hierarchy, level + 1, members, length);
		else
			graph_printer__format(hierarchy->graphs, members[0], hierarchy->out);
	}
	vec_free(&groups);
}

void hierarchy__format(const struct columns *columns, struct graph_printer *graphs, double percent_limit,
                       struct outbuf *out)
{
	const struct table *table = columns->table;
	struct hierarchy hierarchy = {
		.columns = columns, .graphs = graphs, .percent_limit = percent_limit, .out = out
	};
	auto_free u32 *rows = xmemdup(table->shown.items, table->shown.count * sizeof(u32));
	struct key_list order = { 0 };

	for (int i = 0; i < columns->count; i++) {
		if (!key_is_sum(columns->items[i].key)) {
			hierarchy.levels[hierarchy.level_count++] = &columns->items[i];
			key_list__add(&order, columns->items[i].key);
		}
	}
	if (!hierarchy.level_count)
		return;
	if (!columns->style->quiet && columns->style->separator)
		put_separated_header(&hierarchy, out);
	else if (!columns->style->quiet)
		put_header(&hierarchy, out);
	table__sort(table, &order, rows, table->shown.count);
	put_level(&hierarchy, 0, rows, table->shown.count);
}
