#include "ui/stdio/annotate.h"

#include "ui/columns.h"
#include "util/base/text.h"
#include "util/cmd/annotate/listing.h"
#include "util/cmd/annotate/summary.h"

/* A part ends once its functions have this much code, of which each counts as at least a little. */
#define CODE_PER_PART (4 * KIB)
#define LEAST_CODE 32

struct left_out_function {
	const struct location *location;
	char *cause;
};

struct listing_part {
	u32 first_row, end_row; /* in table->shown */
	VEC(struct left_out_function) left_out;
};

struct annotation_printer {
	const struct annotate_style *style;
	struct annotator annotator;
	struct error *err;
	bool has_printed;
	struct interner complaints;

	/* For one table. */
	const struct table *table;
	VEC(struct listing_part) parts;
	size_t written_parts;
};

static void put_title(const struct listing *listing, struct outbuf *out)
{
	const struct annotation *annotation = listing->annotation;
	const int width = listing->value_width * (int)annotation->columns.count;
	const size_t start = out->size;
	u64 samples = 0;

	outbuf__printf(out, "%*s |\tSource code & Disassembly of ", width,
	               annotate_options__value_title(listing->options));
	outbuf__put_name(out, listing->options->full_paths ? dso__long_name(annotation->dso) : annotation->dso->name);
	vec_for_each(column, &annotation->columns) {
		outbuf__puts(out, column == annotation->columns.items ? " for " : ", ");
		outbuf__put_name(out, column->event);
		samples += column->total.count;
	}
	outbuf__printf(out, " (%" PRIu64 " samples, percent: %s)\n", samples,
	               annotate_options__percent_type(listing->options));
	outbuf__fill(out, '-', (s64)text_width(out->data + start, out->size - start) + 4);
	outbuf__printf(out, "\n%*s : %016" PRIx64 " <", width, "", annotation->symbol->start);
	outbuf__put_name(out, symbol__name(annotation->symbol));
	outbuf__puts(out, ">:");
	if (dso__is_kernel(annotation->dso) || log_level.verbose > 0) {
		outbuf__puts(out, "  from ");
		outbuf__put_name(out, annotation->code.origin);
	}
	outbuf__putc(out, '\n');
	for (const char *note = annotation->notes.data, *end = note + annotation->notes.size; note < end;) {
		const size_t length = (size_t)((const char *)rawmemchr(note, '\n') - note) + 1;

		outbuf__printf(out, "%*s : # %.*s", width, "", (int)length, note);
		note += length;
	}
}

static void put_values(const struct listing *listing, const struct listing_row *row, bool color, struct outbuf *out)
{
	for (size_t i = 0; i < listing->annotation->columns.count; i++) {
		const char *escape = color ? percent_color(listing__percent_in(listing, row, i)) : NULL;

		outbuf__puts(out, escape ?: "");
		listing__format_value(listing, row, i, out);
		outbuf__puts(out, escape ? COLOR_RESET : "");
	}
}

/* The arrow comes last in the full form, so that programs find an instruction where upstream puts it. */
static void put_row(const struct listing *listing, const struct listing_row *row, bool color, struct outbuf *out)
{
	const bool is_instruction = row->kind == ROW_INSTRUCTION;

	put_values(listing, row, color, out);
	outbuf__puts(out, is_instruction && !listing->compact ? " :   " : " : ");
	listing__format_label(listing, row, out);
	outbuf__putc(out, ' ');
	if (is_instruction)
		outbuf__puts(out, listing->compact ? arrow_text(listing__arrow(listing, row)) : " ");
	outbuf__putc(out, ' ');
	listing__format_text(listing, row, out);
	listing__format_remark(listing, row, out);
	if (!listing->compact) {
		outbuf__puts(out, "  ");
		outbuf__puts(out, arrow_text(listing__arrow(listing, row)));
	}
	while (out->data[out->size - 1] == ' ')
		out->size--;
	outbuf__putc(out, '\n');
}

static void put_summary(const struct listing *listing, struct outbuf *out)
{
	line_shares shares = { 0 };

	annotation__hottest_lines(listing->annotation, listing->options, &shares);
	if (shares.count) {
		outbuf__puts(out, "Sorted summary for file ");
		outbuf__put_name(out, dso__long_name(listing->annotation->dso));
		outbuf__puts(out, "\n----------------------------------------------\n\n");
	}
	vec_for_each(share, &shares) {
		outbuf__put_hundredths(out, share->percent, listing->value_width);
		outbuf__putc(out, ' ');
		listing__format_place(listing, share->line, out);
		outbuf__puts(out, share == vec_last(&shares) ? "\n\n" : "\n");
	}
	vec_free(&shares);
}

/* After an empty line. */
static void put_annotation(const struct annotation_printer *printer, const struct annotation *annotation,
                           struct outbuf *out)
{
	struct listing listing = { annotation, &printer->annotator.options, .compact = printer->style->compact };

	listing__build(&listing);
	outbuf__putc(out, '\n');
	if (printer->style->summary)
		put_summary(&listing, out);
	put_title(&listing, out);
	vec_for_each(row, &listing.rows)
		put_row(&listing, row, printer->style->color, out);
	listing__free(&listing);
}

void annotation__format_sampled(const struct annotation *annotation, bool color, struct outbuf *out)
{
	struct listing listing = { .annotation = annotation, .options = &annotation->annotator->options };
	const struct listing_row *heading = NULL;

	listing__build(&listing);
	put_title(&listing, out);
	vec_for_each(row, &listing.rows) {
		const struct weight *weight = listing__weight(&listing, row, 0);

		heading = row->kind == ROW_LINE ? row : heading;
		if (!weight || !weight->count)
			continue;
		if (heading)
			put_row(&listing, heading, color, out);
		put_row(&listing, row, color, out);
		heading = NULL;
	}
	listing__free(&listing);
}

/* One cause mostly keeps all of a binary's functions out, so it is given once. */
static void complain(struct annotation_printer *printer, const struct location *location, const char *cause)
{
	auto_free char *key = xasprintf("%s\n%s", location__dso_name(location), cause);
	const size_t known = printer->complaints.values.count;

	if (interner__add(&printer->complaints, key, strlen(key)) < known || printer->style->skip_missing)
		return;
	pr_warning("cannot annotate %s%s%s: %s", location->symbol ? symbol__name(location->symbol) : "",
	           location->symbol ? " in " : "", location__dso_name(location), cause);
}

static void prefetch_ahead(const struct table *table, size_t position)
{
	const struct location *next =
		table__location(table, table->shown.items[MIN(position + 1, table->shown.count - 1)]);

	table__prefetch_ahead(table, position);
	profile__prefetch_hits(table->profile, table->options.series[0], next->symbol);
}

static void format_part(void *context, size_t index, struct outbuf *out)
{
	struct annotation_printer *printer = context;
	const struct table *table = printer->table;
	struct listing_part *part = &printer->parts.items[index];

	for (u32 position = part->first_row; position < part->end_row; position++) {
		const struct location *location = table__location(table, table->shown.items[position]);
		const struct symbol *function = location__function(location);
		struct error cause;

		prefetch_ahead(table, position);

		struct annotation *annotation = annotation__new(&printer->annotator, location->dso, function, &cause);

		if (!annotation) {
			vec_push(&part->left_out, (struct left_out_function){ location, xstrdup(cause.text) });
			continue;
		}
		annotation__count(annotation, table->profile, table->options.series[0], table->options.series_count);
		put_annotation(printer, annotation, out);
		annotation__delete(annotation);
	}
}

static void forget_left_out(struct listing_part *part)
{
	vec_for_each(function, &part->left_out)
		free(function->cause);
	vec_free(&part->left_out);
}

static int write_part(void *context, struct outbuf *text)
{
	struct annotation_printer *printer = context;
	struct listing_part *part = &printer->parts.items[printer->written_parts++];

	vec_for_each(function, &part->left_out)
		complain(printer, function->location, function->cause);
	forget_left_out(part);
	if (text->size && !printer->has_printed) {
		printer->has_printed = true;
		memmove(text->data, text->data + 1, --text->size);
	}
	return outbuf__flush(text, STDOUT_FILENO, printer->err);
}

/* A few such addresses in a binary that has its symbols are no news. Ask before annotating, which opens its file. */
static bool is_stray(const struct location *location)
{
	return !location__function(location) && (!location->dso || location->dso->problem == DSO_FINE);
}

static int print_table(struct annotation_printer *printer, const struct table *table)
{
	/* An objdump would inherit a helper thread's blocked signals. */
	struct loop_pool *pool = printer->annotator.options.objdump ? NULL : table->profile->pool;
	size_t code = CODE_PER_PART;

	printer->table = table;
	printer->written_parts = 0;
	for (u32 position = 0; position < table->shown.count; position++) {
		const struct symbol *symbol = table__location(table, table->shown.items[position])->symbol;

		table__prefetch_ahead(table, position);
		if (code >= CODE_PER_PART) {
			vec_push(&printer->parts, (struct listing_part){ .first_row = position });
			code = 0;
		}
		vec_last(&printer->parts)->end_row = position + 1;
		code += LEAST_CODE + (size_t)(symbol ? symbol->size : 0);
	}

	const int result = parallel_format(pool, printer->parts.count, format_part, printer, write_part, printer);

	vec_for_each(part, &printer->parts)
		forget_left_out(part);
	vec_free(&printer->parts);
	return result;
}

int annotations__print(const struct report *report, const struct annotate_options *options,
                       const struct annotate_style *style, struct error *err)
{
	auto_free u32 *series = xcalloc(report->profile->series.count, sizeof(u32));
	struct annotation_printer printer = { .style = style, .err = err };
	int result = 0;

	annotator__init(&printer.annotator, options);
	for (u32 first = 0; !result && first < report->profile->series.count;
	     first += report__series_in_table(report, first)) {
		struct table table;

		report__build_table(report, first, series, &table);
		vec_keep_if(row, &table.shown,
		            table.rows.items[*row].is_named || !is_stray(table__location(&table, *row)));
		result = print_table(&printer, &table);
		table__free(&table);
	}
	if (!result && !printer.has_printed && !printer.complaints.values.count)
		result = explain_no_functions(report, err);
	else if (!result && !printer.has_printed && !style->skip_missing)
		result = error__set(err, "no function could be annotated.");
	annotator__free(&printer.annotator);
	interner__free(&printer.complaints);
	return result;
}
