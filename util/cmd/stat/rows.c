/* A row for each count. */
#include <math.h>

#include "util/base/csv.h"
#include "util/base/sort.h"
#include "util/cmd/stat/layout.h"

#define COUNT_WIDTH 18
#define METRIC_UNIT_WIDTH 26
#define METRIC_WIDTH (12 + METRIC_UNIT_WIDTH)
#define SECOND_METRIC_INDENT 49

struct stat_row {
	const struct bin *bin;
	const char *name, *unit, *cgroup;
	const char *absence; /* stands in for the value, or is NULL */
	double value, spread_percent, running_percent;
	int decimals;
	u32 cpus;
	u64 running_ns;
	bool multiplexed;
	figure_vec figures;
};

static void scale_rate(struct stat_figure *figure)
{
	static const char *const units[] = { "K/sec", "M/sec", "G/sec" };

	for (size_t i = 0; figure->style == FIGURE_RATE && figure->value > 1000 && i < ARRAY_SIZE(units); i++) {
		figure->value /= 1000;
		figure->unit = units[i];
	}
}

static void put_text_figure(const struct stat_figure *figure, struct outbuf *out)
{
	const char *ending = figure->style == FIGURE_RATIO ? " " : figure->style == FIGURE_PERCENT ? "%" : "";

	outbuf__printf(out, " # %*.*f%s ", 8 - (int)strlen(ending), stat_figure__decimals(figure), figure->value,
	               ending);
	outbuf__put_name_padded(out, figure->unit, -METRIC_UNIT_WIDTH);
}

/* Metrics stand below each other. A usual event's second figure stands where upstream has it. */
static int further_indent(const struct stat_table *table, const struct stat_figure *figure)
{
	if (!figure->metric)
		return SECOND_METRIC_INDENT;
	return COUNT_WIDTH + table->unit_width + table->name_width + 2 + (table->has_cgroups ? CGROUP_WIDTH + 1 : 0);
}

static void put_text_row(const struct stat_table *table, const struct stat_row *row)
{
	struct outbuf *out = table->out;

	stat_table__start_text(table, row->bin, row->cpus);
	if (row->absence)
		outbuf__printf(out, "%*s ", COUNT_WIDTH, row->absence);
	else
		outbuf__printf(out, table->style->group_digits ? "%'*.*f " : "%*.*f ", COUNT_WIDTH, row->decimals,
		               row->value);
	outbuf__put_name_padded(out, row->unit, -table->unit_width);
	outbuf__putc(out, ' ');
	outbuf__put_name_padded(out, row->name, -table->name_width);
	if (table->has_cgroups) {
		outbuf__putc(out, ' ');
		outbuf__put_name_padded(out, row->cgroup, -CGROUP_WIDTH);
	}
	outbuf__fill(out, ' ', row->figures.count ? 0 : METRIC_WIDTH);
	vec_for_each(figure, &row->figures) {
		if (figure > row->figures.items) {
			outbuf__putc(out, '\n');
			stat_table__start_text(table, row->bin, row->cpus);
			outbuf__fill(out, ' ', further_indent(table, figure));
		}
		put_text_figure(figure, out);
	}
	if (row->spread_percent > 0)
		outbuf__printf(out, "  ( +-%6.2f%% )", row->spread_percent);
	if (row->multiplexed)
		outbuf__printf(out, "  (%.2f%%)", row->running_percent);
	outbuf__putc(out, '\n');
}

static void put_csv_row(const struct stat_table *table, const struct stat_row *row)
{
	const char *separator = table->style->separator;
	const int count_fields = 5 + table->has_cgroups + table->style->shows_spread;
	struct outbuf *out = table->out;

	stat_table__start_csv(table, row->bin, row->cpus);
	if (row->absence)
		outbuf__printf(out, "%s%s", row->absence, separator);
	else
		outbuf__printf(out, "%.*f%s", row->decimals, row->value, separator);
	stat_table__put_field(table, row->unit);
	stat_table__put_field(table, row->name);
	if (table->has_cgroups)
		stat_table__put_field(table, row->cgroup);
	if (table->style->shows_spread)
		outbuf__printf(out, "%.2f%%%s", row->spread_percent, separator);
	outbuf__printf(out, "%" PRIu64 "%s%.2f%s", row->running_ns, separator, row->running_percent, separator);
	if (!row->figures.count)
		outbuf__printf(out, "%s\n", separator);
	vec_for_each(figure, &row->figures) {
		if (figure > row->figures.items) {
			stat_table__start_csv(table, row->bin, row->cpus);
			for (int i = 0; i < count_fields; i++)
				outbuf__puts(out, separator);
		}
		outbuf__printf(out, "%.*f%s", stat_figure__decimals(figure), figure->value, separator);
		if (figure->metric)
			csv__put_name(out, figure->unit, separator);
		else
			outbuf__puts(out, figure->unit);
		outbuf__putc(out, '\n');
	}
}

static void put_json_row(const struct stat_table *table, const struct stat_row *row)
{
	struct json json = stat_table__start_json(table, row->bin, row->cpus);

	if (row->absence)
		json__string(&json, "counter-value", row->absence);
	else
		json__printf(&json, "counter-value", "\"%f\"", row->value);
	json__string(&json, "unit", row->unit);
	json__string(&json, "event", row->name);
	if (table->has_cgroups)
		json__string(&json, "cgroup", row->cgroup);
	if (table->style->shows_spread)
		json__printf(&json, "variance", "%.2f", row->spread_percent);
	json__unsigned(&json, "event-runtime", row->running_ns);
	json__printf(&json, "pcnt-running", "%.2f", row->running_percent);
	for (size_t i = 0; i < MAX(row->figures.count, 1); i++) {
		const struct stat_figure figure =
			row->figures.count ? row->figures.items[i] : (struct stat_figure){ .unit = "" };

		if (i)
			json = stat_table__start_json(table, row->bin, row->cpus);
		json__printf(&json, "metric-value", "\"%f\"", figure.value);
		json__string(&json, "metric-unit", figure.unit);
		json__close(&json, '}');
		outbuf__putc(table->out, '\n');
	}
}

static void put_row(const struct stat_table *table, const struct bin *bin, size_t index)
{
	const struct tally_line *line = &table->tally->lines.items[index];
	const struct evsel_counting *counting = &line->evsel->counting;
	const struct tally_cell *cell = &bin->cells[index];
	const double scale = counting->scale ?: 1;
	const bool multiplexed = cell->running_ns < cell->enabled_ns;

	/* An event has no row for the CPUs that its PMU does not serve. */
	if (table->kind->name && line->supported &&
	    (!cell->count.count || (table->style->hides_idle && !cell->count.mean)))
		return;

	struct stat_row row = {
		.bin = bin,
		.name = line->name,
		.unit = counting->unit ?: "",
		.cgroup = line->evsel->cgroup ?: "",
		.absence = !line->supported   ? "<not supported>"
		           : cell->running_ns ? NULL
		                              : "<not counted>",
		.value = cell->count.mean * scale,
		.decimals = scale == floor(scale) ? 0 : 2,
		.spread_percent = spread__percent(&cell->count),
		.cpus = cell->slots,
		.running_ns = cell->running_ns / MAX(cell->count.count, 1),
		.multiplexed = multiplexed,
		.running_percent = multiplexed ? percent_of(cell->running_ns, cell->enabled_ns) : 100,
	};

	figure_rules__apply(table->style->figures, table->tally, bin, index, &row.figures);
	vec_for_each(figure, &row.figures)
		scale_rate(figure);
	if (table->style->json)
		put_json_row(table, &row);
	else if (table->style->separator)
		put_csv_row(table, &row);
	else
		put_text_row(table, &row);
	vec_free(&row.figures);
}

/* CPUs come in their order, and threads with the largest count first. */
static void put_rows_of_line(const struct stat_table *table, size_t line)
{
	const struct tally *tally = table->tally;
	auto_free struct keyed *order = xcalloc(tally->bins.count, sizeof(*order));

	for (size_t i = 0; i < tally->bins.count; i++)
		order[i] = (struct keyed){ ~(u64)MIN(tally->bins.items[i]->cells[line].count.mean, 0x1p63), i };
	if (tally->rules.aggregation == PER_THREAD)
		sort_keyed(order, tally->bins.count);
	for (size_t i = 0; i < tally->bins.count; i++)
		put_row(table, tally->bins.items[order[i].value], line);
}

void rows__format(const struct tally *tally, const struct row_style *style, struct outbuf *out)
{
	const struct stat_table table = stat_table__lay_out(tally, style, out);

	if (!table.kind->shows_cpus) {
		for (size_t line = 0; line < tally->lines.count; line++)
			put_rows_of_line(&table, line);
		return;
	}
	vec_for_each(bin, &tally->bins) {
		for (size_t line = 0; line < tally->lines.count; line++)
			put_row(&table, *bin, line);
	}
}

void rows__format_heading(const struct tally *tally, const struct row_style *style, struct outbuf *out)
{
	const struct stat_table table = stat_table__lay_out(tally, style, out);

	stat_table__start_heading(&table);
	outbuf__printf(out, "%*s %-*s events\n", COUNT_WIDTH, "counts", table.unit_width, "unit");
}
