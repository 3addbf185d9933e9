#include "ui/stdio/top.h"

#include <sys/ioctl.h>

#include "ui/stdio/annotate.h"
#include "ui/stdio/hierarchy.h"
#include "util/base/text.h"
#include "util/cli/keyboard.h"
#include "util/cli/terminal.h"
#include "util/symbol/name-pattern.h"

#define DEFAULT_ENTRIES 20

static const char help[] = "d  seconds between updates    e  rows to show    E  next event\n"
			   "K  hide the kernel    U  hide user code    z  zero at each update    f  freeze\n"
			   "s  annotate a function    S  stop annotating    q  quit\n";

struct top_printer {
	struct top *top;
	struct top_text_options options;
	struct keyboard keyboard;
	u32 first_series;
	int question; /* the key whose answer is being typed, or zero */
	struct outbuf answer, annotated, notice;
	struct annotator annotator;
	struct annotation *annotation;
};

static const char *question_for(int key)
{
	return key == 'd'   ? "Seconds between updates: "
	       : key == 'e' ? "Rows to show: "
	       : key == 's' ? "Function to annotate: "
	                    : NULL;
}

static void format_rows(const struct top_printer *printer, struct table *table, size_t count, struct outbuf *out)
{
	const struct report *report = &printer->top->report;
	struct graph_printer graphs = { .table = table,
		                        .options = &report->graph,
		                        .color = printer->options.style->color };
	struct columns columns;

	table->shown.count = MIN(table->shown.count, report->request->hierarchy ? SIZE_MAX : count);
	columns__init(&columns, table, &report->columns, printer->options.style);
	if (report->request->hierarchy) {
		hierarchy__format(&columns, &graphs, report->request->percent_limit, count, out);
	} else {
		columns__format_titles(&columns, "  ", out);
		outbuf__putc(out, '\n');
		vec_for_each(row, &table->shown) {
			columns__format_row(&columns, *row, out);
			graph_printer__format(&graphs, *row, out);
		}
	}
	graph_printer__free(&graphs);
}

static const struct location *find_function(const struct table *table, const char *name)
{
	vec_for_each(location, &table->profile->all.locations) {
		const struct symbol *function =
			starts_with(name, "0x") ? location__function(location) : location->symbol;
		size_t hits;

		if (function &&
		    (!strcmp(symbol__name(function), name) || signature_matches(name, function->raw_name)) &&
		    profile__hits(table->profile, table->options.series[0], function, &hits))
			return location;
	}
	return NULL;
}

static void format_annotation(struct top_printer *printer, const struct table *table, struct outbuf *out)
{
	const char *name = outbuf__string(&printer->annotated);
	const struct location *function = printer->annotation ? NULL : find_function(table, name);
	struct error err = { .text = "it has no samples yet." };

	if (function)
		printer->annotation =
			annotation__new(&printer->annotator, function->dso, location__function(function), &err);
	if (printer->annotation) {
		annotation__count(printer->annotation, table->profile, table->options.series[0],
		                  table->options.series_count);
		annotation__format_sampled(printer->annotation, printer->options.style->color, out);
		return;
	}
	outbuf__put_name(out, name);
	outbuf__puts(out, ": ");
	outbuf__put_name(out, err.text);
	outbuf__putc(out, '\n');
}

static void annotate(struct top_printer *printer, const char *name)
{
	annotation__delete(printer->annotation);
	printer->annotation = NULL;
	printer->annotated.size = 0;
	outbuf__puts(&printer->annotated, name);
}

static void format_update(struct top_printer *printer, size_t screen_rows, struct outbuf *out)
{
	struct report *report = &printer->top->report;
	auto_free u32 *series = xcalloc(report->profile->series.count, sizeof(u32));
	struct table_options options = report__table_options(report, printer->first_series, series);
	const size_t entries = (size_t)printer->options.entries;
	struct table table;

	outbuf__puts(out, "PerfTop: ");
	top__format_status(printer->top, printer->first_series, out);
	outbuf__putc(out, '\n');
	outbuf__put(out, printer->notice.data, printer->notice.size);
	outbuf__putc(out, '\n');
	top__restrict(printer->top, &options.zoom);
	table__build(&table, report->profile, &options);
	if (printer->annotated.size)
		format_annotation(printer, &table, out);
	else
		format_rows(printer, &table, entries ? entries : screen_rows ? screen_rows : DEFAULT_ENTRIES, out);
	table__free(&table);
}

/* A line that wrapped, or one too many, would scroll the heading away. Colours take no room. */
static void put_clipped(const struct outbuf *text, const struct winsize *size, struct outbuf *out)
{
	size_t at = 0;

	for (int row = 0; row < size->ws_row - 1 && at < text->size; row++, at++) {
		for (size_t room = size->ws_col; text->data[at] != '\n';) {
			const bool is_color = text->data[at] == '\033';
			const size_t length =
				is_color ? strcspn(text->data + at, "m") + 1 : strcspn(text->data + at, "\033\n");
			const size_t kept = is_color ? length : text_clip(text->data + at, length, room);

			outbuf__put(out, text->data + at, kept);
			room = is_color ? room : kept < length ? 0 : room - text_width(text->data + at, kept);
			at += length;
		}
		outbuf__putc(out, '\n');
	}
}

static int print_update(struct top_printer *printer, struct error *err)
{
	struct outbuf text = { 0 }, out = { 0 };
	struct winsize size = { 0 };
	const bool is_screen = !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col;

	format_update(printer, size.ws_row, &text);
	outbuf__putc(&text, '\n');
	outbuf__string(&text);
	if (is_screen) {
		outbuf__puts(&out, CLEAR_SCREEN);
		put_clipped(&text, &size, &out);
	}
	if (is_screen && printer->question) {
		outbuf__puts(&out, question_for(printer->question));
		outbuf__put_name(&out, outbuf__string(&printer->answer));
	}

	const int result = outbuf__flush(is_screen ? &out : &text, STDOUT_FILENO, err);

	outbuf__free(&text);
	outbuf__free(&out);
	return result;
}

static void take_answer(struct top_printer *printer, const char *answer)
{
	struct error err;
	int entries;

	if (printer->question == 's') {
		annotate(printer, answer);
	} else if (printer->question == 'd' && top__set_interval(printer->top, answer, &err)) {
		outbuf__put_name(&printer->notice, err.text);
		outbuf__putc(&printer->notice, '\n');
	} else if (printer->question == 'e' && parse_int(answer, &entries) && entries >= 0) {
		printer->options.entries = entries;
	} else if (printer->question == 'e') {
		outbuf__puts(&printer->notice, "The number of rows must be a whole number.\n");
	}
}

static void handle_key(struct top_printer *printer, int key)
{
	printer->notice.size = 0;
	if (printer->question) {
		if (key == INPUT_ENTER)
			take_answer(printer, trim(outbuf__string(&printer->answer)));
		edit_text(&printer->answer, key);
		printer->question = key == INPUT_ENTER || key == INPUT_ESCAPE ? 0 : printer->question;
	} else if (question_for(key)) {
		printer->question = key;
		printer->answer.size = 0;
	} else if (key == 'E' || key == INPUT_TAB) {
		printer->first_series = report__next_table(&printer->top->report, printer->first_series, true);
	} else if (key == 'S') {
		annotate(printer, "");
	} else if (key != INPUT_ENTER && !top__handle_key(printer->top, key)) {
		outbuf__puts(&printer->notice, help);
	}
}

static int run(struct top_printer *printer, struct error *err)
{
	for (;;) {
		const int key = keyboard__read(&printer->keyboard);
		const enum top_news news =
			key == INPUT_NONE ? top__wait(printer->top, &printer->keyboard, true) : TOP_NOTHING;

		if (news == TOP_OVER)
			return printer->top->target_ended ? print_update(printer, err) : 0;
		if (key == INPUT_QUIT || (!printer->question && (key == 'q' || key == 'Q')))
			return 0;
		if (key == INPUT_SUSPEND)
			keyboard__suspend(&printer->keyboard);
		else if (key != INPUT_NONE && key != INPUT_RESIZE)
			handle_key(printer, key);
		if ((news == TOP_UPDATED || (key != INPUT_NONE && isatty(STDOUT_FILENO))) && print_update(printer, err))
			return -1;
	}
}

int top__print(struct top *top, const struct top_text_options *options, struct error *err)
{
	struct top_printer printer = { .top = top, .options = *options };

	if (top->own_processes_only)
		outbuf__puts(&printer.notice, OWN_PROCESSES_NOTICE "\n");
	annotator__init(&printer.annotator, options->annotate);
	annotate(&printer, options->annotated ? options->annotated : "");
	keyboard__open(&printer.keyboard, NULL);

	const int result = run(&printer, err);

	keyboard__close(&printer.keyboard);
	annotation__delete(printer.annotation);
	annotator__free(&printer.annotator);
	outbuf__free(&printer.answer);
	outbuf__free(&printer.annotated);
	outbuf__free(&printer.notice);
	return result;
}
