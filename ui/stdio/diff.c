#include "ui/stdio/diff.h"

#include <math.h>

#include "util/base/csv.h"
#include "util/cmd/diff/change.h"
#include "util/cmd/diff/noise.h"
#include "util/report/advice.h"

#define NOISE_MARK " ~"
#define NO_MARK "  "
#define ROWS_PER_PART 2048

enum figure_kind {
	FIGURE_BASELINE,
	FIGURE_PERIOD,
	FIGURE_CHANGE,
	FIGURE_SIGNIFICANT,
	FIGURE_FORMULA,
};

/* A column of numbers. They come before the keys. */
struct figure {
	enum figure_kind kind;
	u32 column; /* of the table */
	char *title;
	int width;
};

struct diff_printer {
	const struct diff *diff;
	const struct table *table;
	const struct text_style *style;
	VEC(struct figure) figures;
	u32 baselines; /* columns */
	struct columns key_columns;
};

static const char *const method_titles[] = {
	[DIFF_DELTA_ABS] = "Delta Abs",
	[DIFF_DELTA] = "Delta",
	[DIFF_RATIO] = "Ratio",
	[DIFF_WEIGHTED] = "Weighted diff",
};

static void format_change(const struct diff_printer *printer, struct change change, struct outbuf *out)
{
	const enum diff_method method = printer->diff->request->method;

	if (isnan(change.value))
		outbuf__puts(out, "N/A");
	else if (method == DIFF_RATIO)
		outbuf__printf(out, "%.6f", change.value);
	else if (method == DIFF_WEIGHTED)
		outbuf__printf(out, "%.0f", change.value);
	else
		outbuf__printf(out, "%+.2f%%", change.value);
	if (!printer->style->separator)
		outbuf__puts(out, change.significant ? NO_MARK : NOISE_MARK);
}

/* Several baselines stand in it as their average run. */
static void format_formula(const struct diff_request *request, struct cost base, struct cost cost, struct outbuf *out)
{
	const u64 new = cost.own.period, old = base.own.period / base.runs;

	if (request->method == DIFF_RATIO)
		outbuf__printf(out, "%" PRIu64 " / %" PRIu64, new, old);
	else if (request->method == DIFF_WEIGHTED)
		outbuf__printf(out, "(%" PRIu64 " * %u) - (%" PRIu64 " * %u)", new, request->new_weight, old,
		               request->base_weight);
	else
		outbuf__printf(out, "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")", new,
		               cost.total.period, old, base.total.period / base.runs);
}

/* Replaces the text in `out`. */
static void format_cell(const struct diff_printer *printer, const struct figure *figure, u32 row, struct outbuf *out)
{
	const struct table *table = printer->table;
	const struct cost base = diff__baseline(printer->diff, table, row);
	const struct cost cost = figure->column ? table__cost(table, row, figure->column) : base;
	const bool is_sampled = cost.own.count || base.own.count;

	out->size = 0;
	if (figure->kind == FIGURE_PERIOD) {
		outbuf__put_unsigned(out, cost.own.period / cost.runs, 0, ' ');
	} else if (figure->kind == FIGURE_FORMULA) {
		format_formula(printer->diff->request, base, cost, out);
		if (printer->style->separator)
			csv__quote(out, 0, printer->style->separator);
	} else if (figure->kind == FIGURE_SIGNIFICANT) {
		outbuf__puts(out, diff__change(printer->diff, table, row, figure->column).significant ? "yes" : "no");
	} else if (figure->kind == FIGURE_CHANGE && is_sampled) {
		format_change(printer, diff__change(printer->diff, table, row, figure->column), out);
	} else if (is_sampled) {
		outbuf__put_hundredths(out, cost__share(base), 0);
		outbuf__puts(out, printer->style->separator ? "" : "%");
	}
}

struct figure_width {
	const struct diff_printer *printer;
	const struct figure *figure;
};

static size_t widest_cell(void *context, size_t first, size_t end)
{
	const struct figure_width *search = context;
	auto_outbuf struct outbuf cell = { 0 };
	size_t width = 0;

	for (size_t i = first; i < end; i++) {
		format_cell(search->printer, search->figure, table__any_shown_row(search->printer->table, i), &cell);
		width = MAX(width, cell.size);
	}
	return width;
}

static void add_figure(struct diff_printer *printer, enum figure_kind kind, u32 column, const char *title)
{
	struct figure figure = {
		.kind = kind,
		.column = column,
		.title = printer->diff->request->input_count > 2
		                 ? xasprintf("%s/%u", title, table__series(printer->table, column)->input)
		                 : xstrdup(title),
	};

	if (!printer->style->separator) {
		const size_t widest =
			parallel_max(printer->table->profile->pool, printer->table->shown.count, ROWS_PER_PART,
		                     widest_cell, &(struct figure_width){ printer, &figure });

		figure.width = (int)MAX(widest, strlen(figure.title));
	}
	vec_push(&printer->figures, figure);
}

static void add_figures(struct diff_printer *printer)
{
	const struct diff_request *request = printer->diff->request;

	add_figure(printer, FIGURE_BASELINE, 0, "Baseline");
	if (request->show_period)
		add_figure(printer, FIGURE_PERIOD, 0, "Base period");
	for (u32 column = printer->baselines; column < printer->table->options.series_count; column++) {
		add_figure(printer, FIGURE_CHANGE, column, method_titles[request->method]);
		if (printer->style->separator)
			add_figure(printer, FIGURE_SIGNIFICANT, column, "Significant");
		if (request->show_formula)
			add_figure(printer, FIGURE_FORMULA, column, "Formula");
		if (request->show_period)
			add_figure(printer, FIGURE_PERIOD, column, "Period");
	}
}

static void format_period(const struct table *table, struct cost cost, struct outbuf *out)
{
	if (table__series(table, 0)->is_clock || table__series(table, 0)->is_off_cpu)
		outbuf__printf(out, "%.3f ms", cost__period(cost) / NSEC_PER_MSEC);
	else
		outbuf__printf(out, "%.0f", cost__period(cost));
}

static void format_totals(const struct diff_printer *printer, struct outbuf *out)
{
	const struct table *table = printer->table;
	const struct cost base = diff__baseline(printer->diff, table, TOTAL_ROW);

	for (u32 column = 0; column < table->options.series_count; column++) {
		const struct cost cost = table__cost(table, TOTAL_ROW, column);

		outbuf__puts(out, "# Total of ");
		outbuf__put_name(out, printer->diff->request->inputs[table__series(table, column)->input]);
		outbuf__puts(out, ": ");
		format_period(table, cost, out);
		if (column >= base.runs && base.own.period)
			outbuf__printf(out, " (%+.2f%%)", 100 * cost__period(cost) / cost__period(base) - 100);
		outbuf__putc(out, '\n');
	}
}

static void format_title(const struct diff_printer *printer, struct outbuf *out)
{
	const struct diff *diff = printer->diff;

	outbuf__puts(out, "# Event '");
	outbuf__put_name(out, table__series(printer->table, 0)->name);
	outbuf__puts(out, "'\n");
	format_totals(printer, out);
	outbuf__puts(out, "#\n");
	if (diff->request->input_count > 2) {
		outbuf__puts(out, "# Data files:\n");
		for (u32 input = 0; input < diff->request->input_count; input++) {
			outbuf__printf(out, "#  [%u] ", input);
			outbuf__put_name(out, diff->request->inputs[input]);
			outbuf__puts(out, input >= (u32)diff->request->baselines ? "\n" : " (Baseline)\n");
		}
		outbuf__puts(out, "#\n");
	}
}

static void format_header(const struct diff_printer *printer, struct outbuf *out)
{
	const struct columns *key_columns = &printer->key_columns;
	const char *separator = printer->style->separator, *gap = separator ? separator : "  ";

	vec_for_each(figure, &printer->figures)
		outbuf__printf(out, "%s%*s", figure == printer->figures.items ? "# " : gap, figure->width,
		               figure->title);
	for (int i = 0; i < key_columns->count; i++) {
		const char *title = key_columns->items[i].title;

		outbuf__printf(out, "%s%-*s", gap, i < key_columns->count - 1 ? key_columns->items[i].width : 0,
		               title + (separator ? strspn(title, " ") : 0));
	}
	outbuf__putc(out, '\n');
	if (separator)
		return;
	vec_for_each(figure, &printer->figures) {
		outbuf__puts(out, figure == printer->figures.items ? "# " : gap);
		outbuf__fill(out, '.', figure->width);
	}
	for (int i = 0; i < key_columns->count; i++) {
		outbuf__puts(out, gap);
		outbuf__fill(out, '.', key_columns->items[i].width);
	}
	outbuf__puts(out, "\n#\n");
}

static void format_rows(void *context, size_t part, struct outbuf *out)
{
	const struct diff_printer *printer = context;
	const struct table *table = printer->table;
	auto_outbuf struct outbuf cell = { 0 };

	for (size_t i = part * ROWS_PER_PART; i < MIN((part + 1) * ROWS_PER_PART, table->shown.count); i++) {
		table__prefetch_ahead(table, i);
		vec_for_each(figure, &printer->figures) {
			format_cell(printer, figure, table->shown.items[i], &cell);
			columns__format_gap(&printer->key_columns, figure == printer->figures.items, out);
			outbuf__fill(out, ' ', figure->width - (s64)cell.size);
			outbuf__puts(out, outbuf__string(&cell));
		}
		if (printer->style->separator)
			outbuf__puts(out, printer->style->separator);
		columns__format_row(&printer->key_columns, table->shown.items[i], out);
	}
}

static int print_table(const struct diff *diff, const struct table *table, const struct text_style *style,
                       struct outbuf *out, struct error *err)
{
	struct diff_printer printer = {
		.diff = diff, .table = table, .style = style, .baselines = diff__baseline(diff, table, TOTAL_ROW).runs
	};

	add_figures(&printer);
	columns__init(&printer.key_columns, table, &diff->keys, style);
	if (!style->quiet) {
		format_title(&printer, out);
		format_header(&printer, out);
	}

	const bool failed =
		outbuf__flush(out, STDOUT_FILENO, err) ||
		parallel_format(diff->profile->pool, ALIGN_UP(table->shown.count, ROWS_PER_PART) / ROWS_PER_PART,
	                        format_rows, &printer, print_part, err);

	vec_for_each(figure, &printer.figures)
		free(figure->title);
	vec_free(&printer.figures);
	return -failed;
}

static void format_notes(const struct diff *diff, const struct text_style *style, struct outbuf *out)
{
	if (!style->separator)
		outbuf__printf(out, "#\n#" NOISE_MARK " marks a difference within sampling noise (p >= %g)%s.\n",
		               SIGNIFICANCE_LEVEL, diff->request->baselines > 1 ? " or the baselines' spread" : "");
	vec_for_each(renamed, &diff->pairing.renamed) {
		outbuf__puts(out, "# ");
		outbuf__put_name(out, renamed->name);
		outbuf__puts(out, " is compared as ");
		outbuf__put_name(out, renamed->alias);
		outbuf__puts(out, ".\n");
	}
	advise_on_symbols(diff->profile, "# ", out);
}

static char *describe_rise(const struct diff *diff, const struct table *table, u32 row, u32 column)
{
	const struct cost base = diff__baseline(diff, table, row), cost = table__cost(table, row, column);
	const double rise = diff__regression(diff, table, row, column);
	const struct series *series = table__series(table, column);
	struct outbuf text = { 0 };

	for (int i = 0; row != TOTAL_ROW && i < diff->keys.count; i++) {
		table__format_value(table, row, diff->keys.ids[i], &text);
		outbuf__putc(&text, ' ');
	}
	if (diff->request->limits_shares) {
		outbuf__printf(&text, "rose by %.2f points, from %.2f%% to %.2f%%", rise, cost__share(base),
		               cost__share(cost));
	} else {
		outbuf__printf(&text, "%srose by %.2f%% of the baseline's total, from ",
		               row == TOTAL_ROW ? "the total " : "", rise);
		format_period(table, base, &text);
		outbuf__puts(&text, " to ");
		format_period(table, cost, &text);
	}
	outbuf__printf(&text, " of '%s' in %s.", series->name, diff->request->inputs[series->input]);
	return outbuf__string(&text);
}

static void describe_rises(const struct diff *diff, const struct table *table, string_vec *rises)
{
	u32_vec risen = { 0 };

	for (u32 column = diff__baseline(diff, table, TOTAL_ROW).runs; column < table->options.series_count; column++) {
		if (!diff->request->limits_shares && diff__regression(diff, table, TOTAL_ROW, column) > 0)
			vec_push(rises, describe_rise(diff, table, TOTAL_ROW, column));
		risen.count = 0;
		for (u32 row = 0; row < table->rows.count; row++) {
			if (diff__regression(diff, table, row, column) > 0)
				vec_push(&risen, row);
		}
		if (risen.count)
			table__sort(table, &diff->keys, risen.items, risen.count);
		vec_for_each(row, &risen)
			vec_push(rises, describe_rise(diff, table, *row, column));
	}
	vec_free(&risen);
}

ssize_t diff__print(const struct diff *diff, const struct text_style *style, struct error *err)
{
	struct outbuf out = { 0 };
	string_vec rises = { 0 };
	bool failed = false;

	vec_for_each(comparison, &diff->pairing.comparisons) {
		struct table table;

		if (comparison != diff->pairing.comparisons.items)
			outbuf__putc(&out, '\n');
		diff__build_table(diff, comparison, &table);
		failed = print_table(diff, &table, style, &out, err);
		if (diff->request->has_limit)
			describe_rises(diff, &table, &rises);
		table__free(&table);
		if (failed)
			break;
	}
	if (!style->quiet)
		format_notes(diff, style, &out);

	const ssize_t result = failed || outbuf__flush(&out, STDOUT_FILENO, err) ? -1 : (ssize_t)rises.count;

	for (ssize_t i = 0; i < result; i++)
		log_line(-1, "Regression: ", "%s", rises.items[i]);
	string_vec__free(&rises);
	outbuf__free(&out);
	return result;
}
