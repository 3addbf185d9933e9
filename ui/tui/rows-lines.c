/* The table of the rows view, and its lines on the screen. */
#include "ui/tui/rows.h"
#include "util/base/statistics.h"
#include "util/base/text.h"
#include "util/cmd/top/top.h"

#define INDENT_WIDTH 3

static bool matches_search(const struct rows_view *rows, u32 row, const char *search, struct outbuf *text)
{
	const struct key_list *list = &rows->table.options.keys;
	const bool by_symbol = key_list__has(list, KEY_SYMBOL);

	text->size = 0;
	for (int i = 0; i < list->count; i++) {
		if (!by_symbol || list->ids[i] == KEY_SYMBOL)
			table__format_value(&rows->table, row, list->ids[i], text);
		outbuf__putc(text, '\n');
	}
	return text_search(outbuf__string(text), search);
}

static void apply_search(struct rows_view *rows)
{
	const char *search = outbuf__string(&rows->search);
	u32_vec *shown = &rows->table.shown;
	struct outbuf text = { 0 };
	size_t kept = 0;

	vec_for_each(row, shown) {
		if (matches_search(rows, *row, search, &text))
			shown->items[kept++] = *row;
	}
	shown->count = kept;
	outbuf__free(&text);
}

/* The selected row keeps its place on the screen, if it is still there. */
static void find_selection(struct rows_view *rows)
{
	const struct spot was = rows->selected;

	rows->selected = (struct spot){ 0 };
	for (size_t row = 0; rows->selected_id && row < outline__row_count(&rows->outline); row++) {
		if (outline__row_id(&rows->outline, row) == rows->selected_id) {
			rows->selected =
				(struct spot){ row, MIN(was.line, outline__line_count(&rows->outline, row) - 1) };
			break;
		}
	}
	rows->top = rows->selected;
	outline__back(&rows->outline, &rows->top, rows->lines_above);
}

static void measure_columns(struct rows_view *rows, const struct browser *browser)
{
	rows->style.short_names = !browser->whole_names;
	columns__init(&rows->columns, &rows->table, &browser->report->columns, &rows->style);
}

void rows_view__rebuild(struct rows_view *rows, struct browser *browser)
{
	struct table_options options = report__table_options(browser->report, rows->first_series, rows->series);
	const bool nests = browser->report->request->hierarchy && options.keys.count;

	options.zoom = rows->zoom;
	options.percent_limit = nests ? 0 : rows->percent_limit;
	options.relative = rows->relative;
	report__order_rows(browser->report, rows->by_self, &options);
	if (browser->top)
		top__restrict(browser->top, &options.zoom);
	table__free(&rows->table);
	table__build(&rows->table, browser->report->profile, &options);
	if (rows->search.size)
		apply_search(rows);
	measure_columns(rows, browser);
	if (nests)
		hierarchy__build(&rows->hierarchy, &rows->table, &browser->report->columns, rows->percent_limit);
	outline__reset(&rows->outline, &rows->table, nests ? &rows->hierarchy : NULL, &rows->graph);
	find_selection(rows);
}

static void put_zooms(const struct rows_view *rows, struct outbuf *out)
{
	const struct zoom *zoom = &rows->zoom;

	if (zoom->task_key == KEY_COMM) {
		outbuf__puts(out, ", Command: ");
		outbuf__put_name(out, (const char *)(uintptr_t)zoom->task);
	} else if (zoom->task_key) {
		outbuf__puts(out, zoom->task_key == KEY_TGID ? ", Process: " : ", Thread: ");
		outbuf__put_name(out, profile__thread_name(rows->table.profile, zoom->task_key, zoom->task));
		outbuf__printf(out, "(%d)", (s32)zoom->task);
	}
	if (zoom->dso || zoom->no_user) {
		outbuf__puts(out, ", DSO: ");
		outbuf__put_name(out, zoom->dso ? zoom->dso : "the kernel");
	}
	if (rows->search.size) {
		outbuf__puts(out, ", Search: ");
		outbuf__put_escaped(out, rows->search.data, rows->search.size);
	}
}

static int draw_heading(struct rows_view *rows, struct browser *browser)
{
	struct screen *screen = &browser->screen;
	struct line *line = browser__line(browser);
	int row = 0;

	if (browser->top) {
		top__format_status(browser->top, rows->first_series, &line->text);
		screen__draw(screen, row++, 0, line, STYLE_BAR);
		line__clear(line);
	}

	const struct weight total = format_table_subject(&rows->table, &line->text);

	put_zooms(rows, &line->text);
	outbuf__printf(&line->text, ", %s: %" PRIu64, table__total_label(&rows->table), total.period);
	if (rows->graph.style != GRAPH_NONE)
		outbuf__puts(&line->text,
		             rows->graph.order == ORDER_CALLER ? ", unfolds callees" : ", unfolds callers");
	screen__draw(screen, row++, 0, line, STYLE_BAR);
	if (rows->options.show_titles) {
		rows_view__format_titles(rows, browser__line(browser));
		screen__draw(screen, row++, -rows->scroll, line, STYLE_BOLD);
	}
	return row;
}

void rows_view__format_titles(const struct rows_view *rows, struct line *line)
{
	struct columns sums = rows->columns;

	if (!rows->outline.hierarchy) {
		columns__format_titles(&rows->columns, "  ", &line->text);
		return;
	}
	sums.count = 0;
	for (int i = 0; i < rows->columns.count; i++) {
		if (key_is_sum(rows->columns.items[i].key))
			sums.items[sums.count++] = rows->columns.items[i];
	}
	columns__format_titles(&sums, "  ", &line->text);
	outbuf__puts(&line->text, "  ");
	columns__format_level_titles(&rows->columns, &line->text);
}

/* A node of a hierarchy has its sums, and then its own level's key alone. */
static void put_cells(const struct rows_view *rows, size_t place, struct line *line)
{
	const struct columns *columns = &rows->columns;
	const struct hierarchy_node *node = outline__node(&rows->outline, place);
	const u32 row = outline__table_row(&rows->outline, place);
	const struct row_sums *sums =
		node ? hierarchy__sums(&rows->hierarchy, node) : table__sums(&rows->table, row, 0);

	for (int i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];

		if (node && !key_is_sum(column->key))
			continue;
		outbuf__puts(&line->text, i ? "  " : " ");
		if (!key_is_sum(column->key)) {
			columns__format_text(columns, column, row, i == columns->count - 1, &line->text);
			continue;
		}
		for (u32 series = 0; series < rows->table.options.series_count; series++) {
			const u64 value = keys[column->key].sum(&sums[series]);

			if (keys[column->key].is_count)
				outbuf__put_unsigned(&line->text, value, columns__cell_width(columns, column), ' ');
			else
				line__put_percent(line, table__percent(&rows->table, value, series),
				                  columns__cell_width(columns, column));
		}
	}
	if (node) {
		outbuf__puts(&line->text, "  ");
		columns__format_text(columns, columns__find(columns, rows->hierarchy.levels.ids[node->level]), row,
		                     true, &line->text);
	}
}

void rows_view__format_line(struct rows_view *rows, const struct browser *browser, struct spot spot, struct line *line)
{
	const struct outline_line entry = outline__line(&rows->outline, spot);
	const struct profile *profile = rows->table.profile;
	const struct hierarchy_node *node = outline__node(&rows->outline, spot.row);
	struct outbuf *text = &line->text;

	outbuf__fill(text, ' ', ((s64)entry.indent + (node ? node->level : 0)) * INDENT_WIDTH);
	outbuf__putc(text, entry.sign);
	if (!entry.node) {
		put_cells(rows, spot.row, line);
		return;
	}

	const struct weight weight = entry.node->total;

	outbuf__putc(text, ' ');
	if (entry.has_value && rows->graph.value == VALUE_PERCENT)
		line__put_percent(line, percent_of(weight.period, entry.base), 0);
	else if (entry.has_value)
		outbuf__put_unsigned(text, rows->graph.value == VALUE_COUNT ? weight.count : weight.period, 0, ' ');
	outbuf__puts(text, entry.has_value ? " " : "");
	format_frame(&profile->all.locations.items[entry.node->location], !browser->whole_names, text);
}

/* Scrolls no more than it takes to show the selected line, and leaves no empty rows below the last. */
static void fit(struct rows_view *rows)
{
	const size_t span = (size_t)MAX(rows->height, 1) - 1;
	struct spot highest = rows->selected, last;

	rows->top.line = MIN(rows->top.line, outline__line_count(&rows->outline, rows->top.row) - 1);
	outline__back(&rows->outline, &highest, span);
	if (spot__is_before(rows->top, highest))
		rows->top = highest;
	else if (spot__is_before(rows->selected, rows->top))
		rows->top = rows->selected;
	last = rows->top;
	outline__back(&rows->outline, &rows->top, span - outline__forward(&rows->outline, &last, span));
}

void rows_view__draw(struct view *view, struct browser *browser)
{
	struct rows_view *rows = (struct rows_view *)view;

	if (rows->style.short_names == browser->whole_names)
		measure_columns(rows, browser);

	const int first = draw_heading(rows, browser);

	rows->height = browser->screen.rows - 1 - first;
	if (!outline__row_count(&rows->outline)) {
		screen__draw_box(&browser->screen, first, 2, browser->screen.columns,
		                 rows->narrowings.count ? "No row matches. Esc goes back."
		                 : browser->top         ? "Waiting for samples..."
		                                        : "There are no samples to show.",
		                 STYLE_PLAIN);
		return;
	}
	fit(rows);

	struct spot spot = rows->top;

	for (int row = 0; row < rows->height; row++) {
		const bool is_selected = spot.row == rows->selected.row && spot.line == rows->selected.line;

		rows_view__format_line(rows, browser, spot, browser__line(browser));
		screen__draw(&browser->screen, first + row, -rows->scroll, &browser->line,
		             is_selected ? STYLE_SELECTED : STYLE_PLAIN);
		rows->lines_above = is_selected ? (size_t)row : rows->lines_above;
		if (!outline__forward(&rows->outline, &spot, 1))
			break;
	}
}

const struct location *rows_view__function(struct rows_view *rows)
{
	static const enum key_id naming[] = { KEY_SYMBOL, KEY_SYMOFF, KEY_SRCLINE, KEY_SYMBOL_FROM };
	const struct table *table = &rows->table;

	if (!outline__row_count(&rows->outline))
		return NULL;

	const struct call_node *node = outline__line(&rows->outline, rows->selected).node;

	if (node)
		return &table->profile->all.locations.items[node->location];
	for (size_t i = 0; i < ARRAY_SIZE(naming); i++) {
		if (outline__row_has_key(&rows->outline, rows->selected.row, naming[i]))
			return table__location(table, outline__table_row(&rows->outline, rows->selected.row));
	}
	return NULL;
}
