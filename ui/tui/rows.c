/* The rows view and its keys. */
#include "ui/tui/rows.h"
#include "ui/tui/flame.h"
#include "ui/tui/function.h"
#include "util/base/text.h"
#include "util/cmd/top/top.h"

#define PRINT_FLUSH_SIZE MIB

static void widen(struct rows_view *rows, enum narrowing narrowing)
{
	size_t kept = 0;

	vec_for_each(each, &rows->narrowings) {
		if (*each != narrowing)
			rows->narrowings.items[kept++] = *each;
	}
	rows->narrowings.count = kept;
	if (narrowing == NARROWED_TO_DSO)
		rows->zoom.dso = NULL;
	else if (narrowing == NARROWED_TO_KERNEL)
		rows->zoom.no_user = false;
	else if (narrowing == NARROWED_TO_TASK)
		rows->zoom.task_key = 0;
	else
		rows->search.size = 0;
}

static const struct location *selected_place(struct rows_view *rows)
{
	const struct location *function = rows_view__function(rows);

	if (function || !outline__row_count(&rows->outline) ||
	    !outline__row_has_key(&rows->outline, rows->selected.row, KEY_DSO))
		return function;
	return table__location(&rows->table, outline__table_row(&rows->outline, rows->selected.row));
}

static void zoom_dso(struct rows_view *rows, struct browser *browser)
{
	const struct location *place = selected_place(rows);

	if (rows->zoom.dso) {
		widen(rows, NARROWED_TO_DSO);
	} else if (place) {
		rows->zoom.dso = location__dso_name(place);
		vec_push(&rows->narrowings, NARROWED_TO_DSO);
	} else {
		browser__say(browser, "This line has no single DSO. Add dso to the sort keys with s.");
	}
}

static void zoom_kernel(struct rows_view *rows)
{
	if (rows->zoom.no_user) {
		widen(rows, NARROWED_TO_KERNEL);
	} else {
		rows->zoom.no_user = true;
		vec_push(&rows->narrowings, NARROWED_TO_KERNEL);
	}
}

static void zoom_task(struct rows_view *rows, enum key_id key)
{
	const struct table *table = &rows->table;

	if (key == KEY_TID && key_list__has(&table->options.keys, KEY_TGID))
		key = KEY_TGID;
	if (rows->zoom.task_key) {
		widen(rows, NARROWED_TO_TASK);
	} else if (outline__row_count(&rows->outline)) {
		rows->zoom.task =
			table__heaviest_value(table, outline__table_row(&rows->outline, rows->selected.row), key);
		rows->zoom.task_key = key;
		vec_push(&rows->narrowings, NARROWED_TO_TASK);
	}
}

static void search(struct rows_view *rows, struct browser *browser)
{
	struct outbuf text = { 0 };

	if (dialog__ask(browser, "Show the functions whose names hold:", &text)) {
		widen(rows, NARROWED_BY_SEARCH);
		outbuf__put(&rows->search, text.data, text.size);
		if (text.size)
			vec_push(&rows->narrowings, NARROWED_BY_SEARCH);
	}
	outbuf__free(&text);
}

static void change_sort(struct browser *browser)
{
	const struct key_list *list = &browser->report->keys;
	struct outbuf text = { 0 };
	struct error err;

	for (int i = 0; i < list->count; i++) {
		outbuf__fill(&text, ',', i > 0);
		field_keys__format_key(&browser->report->fields, list->ids[i], &text);
	}
	if (dialog__ask(browser, "Sort by (Ctrl-U clears; comm, pid, tgid, dso, sym, self):", &text) &&
	    report__sort_anew(browser->report, trim(outbuf__string(&text)), &err))
		browser__say(browser, "%s", err.text);
	outbuf__free(&text);
}

static void change_limit(struct rows_view *rows, struct browser *browser)
{
	struct outbuf text = { 0 };
	double limit;

	if (dialog__ask(browser, "Hide rows below this percentage:", &text)) {
		if (parse_double(outbuf__string(&text), &limit) && limit >= 0 && limit <= 100)
			rows->percent_limit = limit;
		else
			browser__say(browser, "The limit must be a number from 0 to 100.");
	}
	outbuf__free(&text);
}

static void change_event(struct rows_view *rows, struct browser *browser, bool forward)
{
	const u32 next = report__next_table(browser->report, rows->first_series, forward);

	if (next == rows->first_series)
		browser__say(browser, "No other event has samples.");
	rows->first_series = next;
	rows->selected_id = 0;
}

static void change_interval(struct browser *browser)
{
	struct outbuf text = { 0 };
	struct error err;

	if (dialog__ask(browser, "Seconds between updates:", &text) &&
	    top__set_interval(browser->top, outbuf__string(&text), &err))
		browser__say(browser, "%s", err.text);
	outbuf__free(&text);
}

static int write_lines(struct rows_view *rows, struct browser *browser, int fd, struct error *err)
{
	struct line line = { 0 };
	struct spot spot = { 0 };
	int result = 0;

	rows_view__format_titles(rows, &line);
	outbuf__putc(&line.text, '\n');
	for (bool more = outline__row_count(&rows->outline); more && !result;
	     more = outline__forward(&rows->outline, &spot, 1)) {
		rows_view__format_line(rows, browser, spot, &line);
		outbuf__putc(&line.text, '\n');
		line.spans.count = 0;
		if (line.text.size >= PRINT_FLUSH_SIZE)
			result = outbuf__flush(&line.text, fd, err);
	}
	result = result ? result : outbuf__flush(&line.text, fd, err);
	line__free(&line);
	return result;
}

static void print_rows(struct rows_view *rows, struct browser *browser)
{
	auto_free char *path = NULL;
	auto_close const int fd = browser__create_file(browser, "perf.hist", &path);
	struct error err;

	if (fd < 0)
		return;
	browser__say_now(browser, "Printing...");
	if (write_lines(rows, browser, fd, &err))
		browser__say(browser, "%s: %s", path, err.text);
	else
		browser__say(browser, "Wrote %s.", path);
}

/* Returns the key of the chosen action. */
static int choose_from_menu(struct rows_view *rows, struct browser *browser)
{
	const struct zoom *zoom = &rows->zoom;
	const bool has_function = rows_view__function(rows), has_rows = outline__row_count(&rows->outline);
	const struct {
		int key;
		bool offered;
		const char *text;
	} actions[] = {
		{ 'a', has_function, "Annotate the function" },
		{ 'x', has_function && rows->graph.style != GRAPH_NONE, "Show its callers and callees" },
		{ 't', has_rows || zoom->task_key,
		  zoom->task_key ? "Zoom out of the thread or command" : "Zoom into the thread" },
		{ 'T', has_rows && !zoom->task_key, "Zoom into the command" },
		{ 'd', selected_place(rows) || zoom->dso, zoom->dso ? "Zoom out of the DSO" : "Zoom into the DSO" },
		{ 'g', true, "Show the flame graph" },
		{ 's', true, "Change the sort keys" },
	};
	int offered[ARRAY_SIZE(actions)];
	string_vec items = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		if (actions[i].offered) {
			offered[items.count] = actions[i].key;
			vec_push(&items, xasprintf("%c  %s", actions[i].key, actions[i].text));
		}
	}

	const int choice = dialog__choose(browser, "Actions", &items, 0);

	string_vec__free(&items);
	return choice < 0 ? INPUT_NONE : offered[choice];
}

/* Those after which the table is built anew. */
static bool change_table(struct rows_view *rows, struct browser *browser, int key)
{
	switch (key) {
	case 'd':
		zoom_dso(rows, browser);
		return true;
	case 'k':
		zoom_kernel(rows);
		return true;
	case 't':
	case 'T':
		zoom_task(rows, key == 't' ? KEY_TID : KEY_COMM);
		return true;
	case '/':
		search(rows, browser);
		return true;
	case 's':
		change_sort(browser);
		return true;
	case 'L':
		change_limit(rows, browser);
		return true;
	case 'o':
		if (!browser->report->children || browser->report->has_own_order)
			browser__say(browser, browser->report->children ? "The sort keys set the order; s changes them."
			                                                : "There is no Children column.");
		rows->by_self = !rows->by_self;
		rows->selected_id = 0;
		return true;
	case 'F':
		rows->relative = !rows->relative;
		return true;
	case INPUT_TAB:
	case INPUT_BACK_TAB:
		change_event(rows, browser, key == INPUT_TAB);
		return true;
	case INPUT_ESCAPE:
		if (!rows->narrowings.count)
			return false;
		widen(rows, *vec_last(&rows->narrowings));
		return true;
	default:
		return browser->top && top__handle_key(browser->top, key);
	}
}

static void flip(struct rows_view *rows)
{
	rows->graph.order = rows->graph.order == ORDER_CALLER ? ORDER_CALLEE : ORDER_CALLER;
	rows->selected.line = 0;
	outline__reset(&rows->outline, &rows->table, rows->outline.hierarchy, &rows->graph);
}

static bool act(struct rows_view *rows, struct browser *browser, int key)
{
	const struct view_scope scope = { rows->first_series, rows->table.options.zoom };

	if (key == 'm' || key == INPUT_ENTER)
		key = choose_from_menu(rows, browser);
	if (change_table(rows, browser, key))
		rows_view__rebuild(rows, browser);
	else if (strchr("v+eEC", key) && key > 0 && key < INPUT_UP && rows->graph.style == GRAPH_NONE)
		browser__say(browser, NO_STACKS_MESSAGE);
	else if (key == 'v')
		flip(rows);
	else if (key == 'H')
		rows->options.show_titles = !rows->options.show_titles;
	else if (key == 'P')
		print_rows(rows, browser);
	else if (key == 'i' && rows->options.file_headers)
		dialog__show(browser, "The recording", rows->options.file_headers);
	else if (key == 'D' && browser->top)
		change_interval(browser);
	else if (key == 'g')
		browser__push(browser, flame_view__new(browser, &scope));
	else
		return key == INPUT_NONE || open_function(browser, &scope, rows_view__function(rows), key);
	return true;
}

static bool move(struct rows_view *rows, int key)
{
	struct outline *outline = &rows->outline;
	const size_t page = (size_t)MAX(rows->height, 1), last = outline__row_count(&rows->outline) - 1;

	switch (key) {
	case INPUT_UP:
		outline__back(outline, &rows->selected, 1);
		return true;
	case INPUT_DOWN:
		outline__forward(outline, &rows->selected, 1);
		return true;
	case INPUT_PAGE_UP:
		outline__back(outline, &rows->top, outline__back(outline, &rows->selected, page));
		return true;
	case INPUT_PAGE_DOWN:
	case ' ':
		outline__forward(outline, &rows->top, outline__forward(outline, &rows->selected, page));
		return true;
	case INPUT_HOME:
		rows->selected = (struct spot){ 0 };
		return true;
	case INPUT_END:
		rows->selected = (struct spot){ last, outline__line_count(outline, last) - 1 };
		return true;
	default:
		return false;
	}
}

static bool fold(struct rows_view *rows, int key)
{
	if (rows->graph.style == GRAPH_NONE && !rows->outline.hierarchy)
		return false;
	if (key == 'E' || key == 'C') {
		outline__fold_all(&rows->outline, &rows->selected, key == 'E');
		if (rows->outline.hierarchy) {
			rows->top = rows->selected;
			outline__back(&rows->outline, &rows->top, rows->lines_above);
		}
		return true;
	}
	if (key != '+' && key != 'e' &&
	    (key != INPUT_ENTER || outline__line(&rows->outline, rows->selected).sign == ' '))
		return false;
	outline__toggle(&rows->outline, &rows->selected, key == 'e');
	return true;
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct rows_view *rows = (struct rows_view *)view;

	if (outline__row_count(&rows->outline) && (move(rows, key) || fold(rows, key))) {
		rows->selected_id = key == INPUT_HOME ? 0 : outline__row_id(&rows->outline, rows->selected.row);
		return true;
	}
	if (key == INPUT_LEFT && !rows->scroll && rows->narrowings.count)
		key = INPUT_ESCAPE;
	return scroll_sideways(&rows->scroll, key) || act(rows, browser, key);
}

static void refresh(struct view *view, struct browser *browser)
{
	rows_view__rebuild((struct rows_view *)view, browser);
}

static void destroy(struct view *view)
{
	struct rows_view *rows = (struct rows_view *)view;

	outline__free(&rows->outline);
	hierarchy__free(&rows->hierarchy);
	table__free(&rows->table);
	outbuf__free(&rows->search);
	vec_free(&rows->narrowings);
	free(rows->series);
	free(rows);
}

#define COMMON_HELP                                                                                                    \
	{ "Up Down PgUp ...", "Move; Left and Right scroll sideways" },                                                \
		{ "Enter +", "Fold or unfold a level, or a line of the call graph" },                                  \
		{ "e", "The same, with everything below it" }, { "E C", "Unfold or fold all call graphs" },            \
		{ "v", "Flip the call graphs between callees and callers" }, FUNCTION_HELP, { "g", "Flame graph" },    \
		{ "d k", "Zoom into the line's DSO or the kernel, or out" },                                           \
		{ "t T", "Zoom into the row's thread or command, or out" },                                            \
		{ "/", "Show only rows whose function's name holds a text" }, { "m", "A menu of these" },              \
		{ "o", "Order the rows by Children, or by Self" }, { "s", "Change the sort keys" },                    \
		{ "Tab Shift-Tab", "The next or the previous event" }, { "L", "Hide rows below a percentage" },        \
		{ "F", "Percentages of all samples, or of those zoomed into" },                                        \
		{ "H", "Hide or show the column titles" },                                                             \
	{                                                                                                              \
		"P", "Print the rows to the file perf.hist.N"                                                          \
	}

static const struct key_help report_help[] = { COMMON_HELP,
	                                       { "i", "The recording's header, and advice on it" },
	                                       { 0 } };

static const struct key_help top_help[] = {
	COMMON_HELP,
	{ "z", "Forget the samples at each update, or let them decay" },
	{ "f", "Freeze the rows, or go on" },
	{ "K U", "Hide or show kernel or user functions" },
	{ "D", "Change the time between updates" },
	{ 0 },
};

#define HINT "? keys  Enter unfold  o order  a annotate  x callers  g flame  / search  q quit"

static const struct view_type report_rows = { rows_view__draw, handle_key, refresh, destroy, report_help, HINT };
static const struct view_type top_rows = { rows_view__draw, handle_key, refresh, destroy, top_help, HINT };

struct view *rows_view__new(struct browser *browser, const struct rows_options *options)
{
	const struct report *report = browser->report;
	struct rows_view *rows = xcalloc(1, sizeof(*rows));

	*rows = (struct rows_view){
		.view.type = browser->top ? &top_rows : &report_rows,
		.options = *options,
		.style = *options->style,
		.first_series = report__next_table(report, UINT32_MAX, true),
		.series = xcalloc(report->profile->series.count, sizeof(u32)),
		.graph = report->graph,
		.percent_limit = report->request->percent_limit,
		.relative = report->request->relative,
		.by_self = report->request->children != TRISTATE_ON,
	};
	rows_view__rebuild(rows, browser);
	return &rows->view;
}
