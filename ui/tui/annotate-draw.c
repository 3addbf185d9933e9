#include "ui/tui/annotate-view.h"
#include "util/symbol/shorten.h"

#define NO_GUTTER "  "

static void put_title(const struct annotate_view *view, const struct browser *browser, struct outbuf *out)
{
	const struct annotation *annotation = view->annotation;

	browser__put_name(browser, symbol__name(annotation->symbol), out);
	outbuf__puts(out, "  in ");
	outbuf__put_name(out, view->options.full_paths ? dso__long_name(annotation->dso) : annotation->dso->name);
	vec_for_each(column, &annotation->columns) {
		outbuf__printf(out, "%s%" PRIu64 " samples of ", column == annotation->columns.items ? "  " : ", ",
		               column->total.count);
		outbuf__put_name(out, column->event);
	}
	if (view->options.value == SHOW_PERCENT)
		outbuf__printf(out, "  [percent: %s]", annotate_options__percent_type(&view->options));
	else
		outbuf__printf(out, "  [%s]", annotate_options__value_title(&view->options));
}

static void put_values(const struct listing *listing, const struct listing_row *row, struct line *line)
{
	for (size_t i = 0; i < listing->annotation->columns.count; i++) {
		line__style(line, percent_style(listing__percent_in(listing, row, i)));
		listing__format_value(listing, row, i, &line->text);
	}
	outbuf__putc(&line->text, ' ');
}

static const char *arrow_of(const struct listing *listing, const struct listing_row *row, const struct screen *screen)
{
	static const char *const plain[] = {
		[ARROW_NONE] = " ", [ARROW_UP] = "^", [ARROW_DOWN] = "v", [ARROW_OUT] = ">", [ARROW_BACK] = "<"
	};
	const enum arrow arrow = listing__arrow(listing, row);

	return screen->has_unicode ? arrow_text(arrow) : plain[arrow];
}

void annotate_view__put_code(const struct annotate_view *view, const struct browser *browser, size_t index,
                             const char *gutter, struct line *line)
{
	const struct listing *listing = &view->listing;
	const struct listing_row *row = &listing->rows.items[index];
	const bool is_instruction = row->kind == ROW_INSTRUCTION;
	struct outbuf *out = &line->text;

	line__style(line, STYLE_ARROW);
	outbuf__puts(out, listing->is_source_only ? "" : gutter);
	line__style(line, STYLE_FAINT);
	listing__format_label(listing, row, out);
	outbuf__putc(out, ' ');
	line__style(line, STYLE_ARROW);
	outbuf__puts(out, is_instruction ? arrow_of(listing, row, &browser->screen) : "");
	outbuf__putc(out, ' ');
	line__style(line, row->kind == ROW_LINE ? STYLE_SOURCE : STYLE_PLAIN);
	listing__format_text(listing, row, out);
	line__style(line, STYLE_FAINT);
	listing__format_remark(listing, row, out);
}

/* `to` is SIZE_MAX when no jump is selected. */
static const char *gutter_at(size_t index, size_t from, size_t to, bool has_unicode)
{
	if (to == SIZE_MAX || index < MIN(from, to) || index > MAX(from, to))
		return NO_GUTTER;
	if (index == to)
		return !has_unicode ? "+>" : to < from ? "┌→" : "└→";
	if (index == from)
		return !has_unicode ? "+-" : to < from ? "└─" : "┌─";
	return has_unicode ? "│ " : "| ";
}

/* Returns the first row that is still free. */
static int draw_head(const struct annotate_view *view, struct browser *browser)
{
	const struct outbuf *notes = &view->annotation->notes;
	struct line *line = browser__line(browser);
	int row = 0;

	put_title(view, browser, &line->text);
	screen__draw(&browser->screen, row++, 0, line, STYLE_BAR);
	for (size_t at = 0, length; at < notes->size && row < browser->screen.rows / 3; at += length + 1) {
		length = (size_t)((const char *)rawmemchr(notes->data + at, '\n') - (notes->data + at));
		outbuf__put(&browser__line(browser)->text, notes->data + at, length);
		screen__draw(&browser->screen, row++, -view->list.scroll, line, STYLE_BOLD);
	}
	return row;
}

void annotate_view__draw(struct view *base, struct browser *browser)
{
	struct annotate_view *view = (struct annotate_view *)base;
	struct list *list = &view->list;
	const int first = draw_head(view, browser);

	list->height = browser->screen.rows - 1 - first;
	if (view->wants_centring)
		list__jump(list, list->selected);
	view->wants_centring = false;
	list__fit(list);

	const struct instruction *selected = annotate_view__instruction(view);
	const size_t target = selected && selected->jumps_to != NO_INDEX && !view->hide_jump
	                              ? listing__row_of_instruction(&view->listing, selected->jumps_to)
	                              : SIZE_MAX;

	view->listing.shorten = browser->whole_names ? NULL : shorten_name;
	for (int row = 0; row < list->height && list->top + (size_t)row < list->count; row++) {
		const size_t index = list->top + (size_t)row;
		struct line *line = browser__line(browser);

		put_values(&view->listing, &view->listing.rows.items[index], line);
		annotate_view__put_code(view, browser, index,
		                        gutter_at(index, list->selected, target, browser->screen.has_unicode), line);
		screen__draw(&browser->screen, first + row, -list->scroll, line,
		             index == list->selected ? STYLE_SELECTED : STYLE_PLAIN);
	}
}

void annotate_view__format(const struct annotate_view *view, struct browser *browser, struct outbuf *out)
{
	put_title(view, browser, out);
	outbuf__putc(out, '\n');
	outbuf__put(out, view->annotation->notes.data, view->annotation->notes.size);
	for (size_t i = 0; i < view->listing.rows.count; i++) {
		struct line *line = browser__line(browser);

		put_values(&view->listing, &view->listing.rows.items[i], line);
		annotate_view__put_code(view, browser, i, NO_GUTTER, line);
		outbuf__put(out, line->text.data, line->text.size);
		outbuf__putc(out, '\n');
	}
}
