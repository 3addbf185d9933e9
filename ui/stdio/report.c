#include "ui/stdio/report.h"

#include "ui/labels.h"
#include "ui/stdio/hierarchy.h"
#include "util/base/text.h"
#include "util/profile/thread-counts.h"
#include "util/report/advice.h"

#define PLAIN_ROWS_PER_PART 512

struct table_printer {
	struct columns columns;
	struct graph_printer graphs; /* a pattern for each part's own */
	u32_vec part_starts;         /* places in table->shown; one more ends the last part */
};

/* "# Samples: 2K of event 'cycles'" and "# Event count (approx.): 123". */
static void format_table_title(const struct table *table, struct outbuf *out)
{
	outbuf__puts(out, "# ");

	const struct weight total = format_table_subject(table, out);

	outbuf__printf(out, "\n# %s: %" PRIu64 "\n#\n", table__total_label(table), total.period);
}

static void format_part(void *context, size_t part, struct outbuf *out)
{
	const struct table_printer *printer = context;
	const u32 *rows = printer->columns.table->shown.items;
	struct graph_printer graphs = printer->graphs;
	struct last_row last = { 0 };

	for (u32 i = printer->part_starts.items[part]; i < printer->part_starts.items[part + 1]; i++) {
		table__prefetch_ahead(printer->columns.table, i);
		columns__format_next_row(&printer->columns, rows[i], &last, out);
		graph_printer__format(&graphs, rows[i], out);
	}
	graph_printer__free(&graphs);
}

static bool is_heavy(const struct table *table, u32 row)
{
	return table__sums(table, row, 0)->children > table->totals[0].period / PLAIN_ROWS_PER_PART;
}

/* A row's graph costs about as much as the row has samples, so heavy rows get parts of their own. */
static void split_into_parts(struct table_printer *printer)
{
	const struct table *table = printer->columns.table;
	size_t heavy_rows = 0;
	double percent = 0;
	u32 start = 0;

	/* Counting them first spares a look at the many light rows, which lie all over memory. */
	for (u32 row = 0; printer->graphs.options->style != GRAPH_NONE && row < table->rows.count; row++)
		heavy_rows += is_heavy(table, row);
	vec_push(&printer->part_starts, 0);
	for (u32 end = 1; end <= table->shown.count; end++) {
		const u32 row = table->shown.items[end - 1];

		if (heavy_rows && is_heavy(table, row)) {
			heavy_rows--;
			percent += table__percent(table, table__sums(table, row, 0)->children, 0);
		}
		if (percent >= 10 || end - start == PLAIN_ROWS_PER_PART || end == table->shown.count) {
			vec_push(&printer->part_starts, end);
			start = end;
			percent = 0;
		}
	}
}

/* A column that a filter holds to one value is named once, above the tables. */
static void drop_constant_columns(const struct report *report, struct key_list *columns, struct outbuf *out)
{
	const struct sample_filter *filter = &report->profile->filter;
	const struct {
		enum key_id key;
		const char *label, *value;
	} constants[] = {
		{ KEY_COMM, "comm", single_name(&filter->comms) },
		{ KEY_DSO, "dso", single_name(&filter->dsos) },
		{ KEY_SYMBOL, "symbol", single_name(&filter->symbols) },
	};
	int names = report->keys.count;

	for (size_t i = 0; i < ARRAY_SIZE(constants) && !report->request->fields; i++) {
		if (constants[i].value && key_list__has(columns, constants[i].key) && --names) {
			key_list__remove(columns, constants[i].key);
			outbuf__printf(out, "# %s: ", constants[i].label);
			outbuf__put_name(out, constants[i].value);
			outbuf__putc(out, '\n');
		}
	}
}

static int print_table(const struct report *report, const struct table *table, const struct key_list *columns,
                       const struct text_style *style, struct outbuf *out, struct error *err)
{
	struct table_printer printer = {
		.graphs = { .table = table,
		            .options = &report->graph,
		            .color = style->color,
		            .row_names_function = report->keys.count && report->keys.ids[0] == KEY_SYMBOL },
	};
	int result = 0;

	columns__init(&printer.columns, table, columns, style);
	if (!style->quiet)
		format_table_title(table, out);
	if (report->request->hierarchy) {
		hierarchy__format(&printer.columns, &printer.graphs, report->request->percent_limit, SIZE_MAX, out);
		graph_printer__free(&printer.graphs);
	} else {
		if (!style->quiet)
			columns__format_header(&printer.columns, out);
		split_into_parts(&printer);
		result = outbuf__flush(out, STDOUT_FILENO, err) ||
		         parallel_format(report->profile->pool, printer.part_starts.count - 1, format_part, &printer,
		                         print_part, err);
		vec_free(&printer.part_starts);
	}
	outbuf__puts(out, "\n\n");
	return result ? -1 : 0;
}

/* The pager chops long lines, and the remedy comes last in each. */
static void put_wrapped(const char *text, size_t width, struct outbuf *out)
{
	for (size_t column = 0, length; *text; text += length) {
		length = 1 + strcspn(text + 1, " \n");
		if (*text == ' ' && column > strlen("#  ") && column + text_width(text, length) > width) {
			outbuf__puts(out, "\n#  ");
			column = strlen("#  ");
		}
		outbuf__put(out, text, length);
		column = *text == '\n' ? length - 1 : column + text_width(text, length);
	}
}

static void put_advice(const struct profile *profile, const struct text_style *style, struct outbuf *out)
{
	struct outbuf advice = { 0 };

	stack_quality__advise(&profile->all.quality, "# ", &advice);
	advise_on_symbols(profile, "# ", &advice);
	put_wrapped(outbuf__string(&advice), style->screen_width ? (size_t)style->screen_width : SIZE_MAX, out);
	outbuf__free(&advice);
}

int report__print(const struct report *report, const struct text_style *style, const struct outbuf *headers,
                  struct error *err)
{
	const struct report_request *request = report->request;
	const struct profile *profile = report->profile;
	auto_free u32 *series = xcalloc(profile->series.count, sizeof(u32));
	struct key_list columns = report->columns;
	struct outbuf out = { 0 };
	size_t rows = 0;
	int result = 0;

	if (headers)
		outbuf__put(&out, headers->data, headers->size);
	else
		outbuf__puts(&out,
		             "# To display the perf.data header info, please use --header/--header-only options.\n#\n");
	drop_constant_columns(report, &columns, &out);
	outbuf__printf(&out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", profile->lost_samples);
	if (style->quiet)
		out.size = headers ? headers->size : 0;

	for (u32 first = 0, count; !result && first < profile->series.count; first += count) {
		struct table table;

		count = report__series_in_table(report, first);
		if (!report__has_samples(report, first) && request->skips_empty != TRISTATE_OFF)
			continue;
		report__build_table(report, first, series, &table);
		result = print_table(report, &table, &columns, style, &out, err);
		rows += table.rows.count;
		table__free(&table);
	}
	if (!rows)
		pr_warning(filter_options__any(&request->filter) || request->exclude_other || request->sockets ||
		                           request->parallelisms
		                   ? "no sample passes the filters."
		                   : "there are no samples to show.");
	if (report->thread_counts && !thread_counts__format(report->thread_counts, profile, request->raw_threads, &out))
		pr_warning("the recording has no counts of threads for -T. Record with -s.");
	if (!style->quiet)
		put_advice(profile, style, &out);
	result = result ? result : outbuf__flush(&out, STDOUT_FILENO, err);
	outbuf__free(&out);
	return result;
}
