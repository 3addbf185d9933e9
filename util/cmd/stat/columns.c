/* A column for each figure, and no counts. */
#include "util/base/interner.h"
#include "util/base/text.h"
#include "util/cmd/stat/layout.h"

#define LEAST_COLUMN_WIDTH 20

static u32 column_of_metric(struct interner *titles, const struct planned_metric *metric)
{
	auto_free char *title =
		*metric->core ? xasprintf("%s [%s]", metric->label, metric->core) : xstrdup(metric->label);

	return interner__add(titles, title, strlen(title));
}

/* -1 for a figure that a row has only because an event that it would rather use did not count. */
static s64 column_of(struct interner *titles, const struct stat_figure *figure, const struct tally_line *line,
                     bool may_add)
{
	if (figure->metric)
		return column_of_metric(titles, figure->metric);

	auto_free char *title =
		xasprintf("%s%s  %s", figure->style == FIGURE_PERCENT ? "% " : "", figure->unit, line->name);

	return may_add ? interner__add(titles, title, strlen(title)) : interner__find(titles, title, strlen(title));
}

static void find_columns(const struct stat_table *table, struct interner *titles)
{
	auto_vec figure_vec figures = { 0 };

	vec_for_each(metric, &table->style->figures->plan.metrics)
		column_of_metric(titles, metric);
	for (size_t line = 0; line < table->tally->lines.count; line++) {
		figures.count = 0;
		figure_rules__apply(table->style->figures, table->tally, NULL, line, &figures);
		vec_for_each(figure, &figures)
			column_of(titles, figure, &table->tally->lines.items[line], true);
	}
}

static int width_of(const struct interned *title)
{
	return 1 + MAX((int)text_width(title->bytes, title->size), LEAST_COLUMN_WIDTH);
}

static void put_heading(const struct stat_table *table, const struct interner *titles, int cgroup_width)
{
	const char *const first[] = { table->style->is_interval ? "time" : NULL, table->kind->name,
		                      table->kind->shows_cpus ? "ctrs" : NULL, table->has_cgroups ? "cgroup" : NULL };
	const bool is_csv = table->style->separator;

	for (size_t i = 0; is_csv && i < ARRAY_SIZE(first); i++) {
		if (first[i])
			stat_table__put_field(table, first[i]);
	}
	if (!is_csv) {
		stat_table__start_heading(table);
		outbuf__put_name_padded(table->out, table->has_cgroups ? "cgroup" : "", -cgroup_width);
	}
	vec_for_each(title, &titles->values) {
		if (is_csv)
			stat_table__put_field(table, title->bytes);
		else
			outbuf__put_name_padded(table->out, title->bytes, width_of(title));
	}
	outbuf__putc(table->out, '\n');
}

struct figure_row {
	const struct bin *bin;
	const char *cgroup;
	u32 cpus;
	char **texts; /* by column; NULL where the row has no such figure */
};

static void put_json(const struct stat_table *table, const struct interner *titles, const struct figure_row *row)
{
	struct json json = stat_table__start_json(table, row->bin, row->cpus);

	if (table->has_cgroups)
		json__string(&json, "cgroup", row->cgroup);
	for (u32 i = 0; i < titles->values.count; i++) {
		if (!row->texts[i])
			continue;
		json__string(&json, NULL, interner__bytes(titles, i));
		outbuf__printf(table->out, " : \"%s\"", row->texts[i]);
	}
	json__close(&json, '}');
}

static void put_csv(const struct stat_table *table, const struct interner *titles, const struct figure_row *row)
{
	stat_table__start_csv(table, row->bin, row->cpus);
	if (table->has_cgroups)
		stat_table__put_field(table, row->cgroup);
	for (size_t i = 0; i < titles->values.count; i++)
		outbuf__printf(table->out, "%s%s", row->texts[i] ?: "", table->style->separator);
}

static void put_text(const struct stat_table *table, const struct interner *titles, const struct figure_row *row,
                     int cgroup_width)
{
	stat_table__start_text(table, row->bin, row->cpus);
	outbuf__put_name_padded(table->out, row->cgroup, -cgroup_width);
	for (size_t i = 0; i < titles->values.count; i++)
		outbuf__put_name_padded(table->out, row->texts[i] ?: "-", width_of(&titles->values.items[i]));
}

/* Fails for a row that is not to be shown. */
static bool fill_row(const struct stat_table *table, struct interner *titles, u32 first_line, struct figure_row *row)
{
	const struct tally_line *lines = table->tally->lines.items;
	auto_vec figure_vec figures = { 0 };
	bool is_idle = true, is_empty = true;

	for (u32 line = first_line; line != NO_LINE; line = lines[line].next_in_cgroup) {
		figures.count = 0;
		figure_rules__apply(table->style->figures, table->tally, row->bin, line, &figures);
		vec_for_each(figure, &figures) {
			const s64 column = column_of(titles, figure, &lines[line], false);

			if (column >= 0 && !row->texts[column])
				row->texts[column] = xasprintf("%.*f", stat_figure__decimals(figure), figure->value);
		}
		row->cpus = row->cpus ?: row->bin->cells[line].slots;
		is_idle &= !row->bin->cells[line].count.mean;
		is_empty &= !figures.count;
	}
	return !(is_idle && table->style->hides_idle) && !(is_empty && table->kind->name && !row->cpus);
}

static void put_row(const struct stat_table *table, struct interner *titles, const struct bin *bin, u32 first_line,
                    int cgroup_width)
{
	auto_strings string_vec texts = { 0 };

	vec_grow_zeroed(&texts, titles->values.count + 1);

	struct figure_row row = { bin, table->tally->lines.items[first_line].evsel->cgroup ?: "",
		                  .texts = texts.items };

	if (!fill_row(table, titles, first_line, &row))
		return;
	if (table->style->json)
		put_json(table, titles, &row);
	else if (table->style->separator)
		put_csv(table, titles, &row);
	else
		put_text(table, titles, &row, cgroup_width);
	outbuf__putc(table->out, '\n');
}

void columns__format(const struct tally *tally, const struct row_style *style, bool has_heading, struct outbuf *out)
{
	const struct stat_table table = stat_table__lay_out(tally, style, out);
	auto_interner struct interner titles = { 0 };
	int cgroup_width = table.has_cgroups ? CGROUP_WIDTH : 0;

	vec_for_each(line, &tally->lines)
		cgroup_width = MAX(cgroup_width, (int)strlen(line->evsel->cgroup ?: ""));
	find_columns(&table, &titles);
	if (has_heading && !style->json)
		put_heading(&table, &titles, cgroup_width);
	for (u32 line = 0; line < tally->lines.count; line++) {
		for (size_t i = 0; tally->lines.items[line].first_in_cgroup == line && i < tally->bins.count; i++)
			put_row(&table, &titles, tally->bins.items[i], line, cgroup_width);
	}
}
