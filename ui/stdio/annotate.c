#include "ui/stdio/annotate.h"

#include "ui/columns.h"
#include "util/base/text.h"
#include "util/cmd/annotate/listing.h"
#include "util/cmd/annotate/summary.h"

#define FLUSH_SIZE (64 * KIB)

struct annotation_printer {
	const struct annotate_style *style;
	struct annotator annotator;
	struct outbuf out;
	size_t printed, left_out;
	struct interner complaints;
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

static void put_annotation(struct annotation_printer *printer, const struct annotation *annotation)
{
	struct listing listing = { annotation, &printer->annotator.options, .compact = printer->style->compact };

	listing__build(&listing);
	if (printer->printed++)
		outbuf__putc(&printer->out, '\n');
	if (printer->style->summary)
		put_summary(&listing, &printer->out);
	put_title(&listing, &printer->out);
	vec_for_each(row, &listing.rows)
		put_row(&listing, row, printer->style->color, &printer->out);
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
static void complain(struct annotation_printer *printer, const struct location *location, const struct error *cause)
{
	auto_free char *key = xasprintf("%s\n%s", location__dso_name(location), cause->text);
	const size_t known = printer->complaints.values.count;

	printer->left_out++;
	if (interner__add(&printer->complaints, key, strlen(key)) < known || printer->style->skip_missing)
		return;
	pr_warning("cannot annotate %s%s%s: %s", location->symbol ? symbol__name(location->symbol) : "",
	           location->symbol ? " in " : "", location__dso_name(location), cause->text);
}

static void prefetch_ahead(const struct table *table, size_t position)
{
	const struct location *next =
		table__location(table, table->shown.items[MIN(position + 1, table->shown.count - 1)]);

	table__prefetch_ahead(table, position);
	profile__prefetch_hits(table->profile, table->options.series[0], next->symbol);
}

static int print_table(struct annotation_printer *printer, const struct table *table, struct error *err)
{
	vec_for_each(row, &table->shown) {
		const struct location *location = table__location(table, *row);
		const struct symbol *function = location__function(location);
		struct error cause;

		prefetch_ahead(table, (size_t)(row - table->shown.items));

		/* A few stray addresses in a binary that has its symbols are no news. */
		if (!function && (!location->dso || location->dso->problem == DSO_FINE))
			continue;

		struct annotation *annotation = annotation__new(&printer->annotator, location->dso, function, &cause);

		if (!annotation) {
			complain(printer, location, &cause);
			continue;
		}
		annotation__count(annotation, table->profile, table->options.series[0], table->options.series_count);
		put_annotation(printer, annotation);
		annotation__delete(annotation);
		if (printer->out.size > FLUSH_SIZE && outbuf__flush(&printer->out, STDOUT_FILENO, err))
			return -1;
	}
	return outbuf__flush(&printer->out, STDOUT_FILENO, err);
}

int annotations__print(const struct report *report, const struct annotate_options *options,
                       const struct annotate_style *style, struct error *err)
{
	auto_free u32 *series = xcalloc(report->profile->series.count, sizeof(u32));
	struct annotation_printer printer = { .style = style };
	int result = 0;

	annotator__init(&printer.annotator, options);
	for (u32 first = 0; !result && first < report->profile->series.count;
	     first += report__series_in_table(report, first)) {
		struct table table;

		report__build_table(report, first, series, &table);
		result = print_table(&printer, &table, err);
		table__free(&table);
	}
	if (!result && !printer.printed && !printer.left_out)
		result = explain_no_functions(report, err);
	else if (!result && !printer.printed && !style->skip_missing)
		result = error__set(err, "no function could be annotated.");
	annotator__free(&printer.annotator);
	interner__free(&printer.complaints);
	outbuf__free(&printer.out);
	return result;
}
