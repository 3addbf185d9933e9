/* Questions, menus and text, over the current view. */
#include "ui/tui/view.h"
#include "util/base/text.h"

#define MARGIN 2

bool dialog__ask(struct browser *browser, const char *question, struct outbuf *text)
{
	struct screen *screen = &browser->screen;

	for (;;) {
		browser__draw(browser);

		struct line *line = browser__line(browser);

		outbuf__printf(&line->text, "%s ", question);
		outbuf__put_escaped(&line->text, outbuf__string(text), text->size);

		const int width = (int)text_width(line->text.data, line->text.size);

		screen__draw(screen, screen->rows - 1, MIN(screen->columns - 1 - width, 0), line, STYLE_BAR);
		screen__show(screen, screen->rows - 1, width);

		const int key = browser__wait_for_key(browser, false);

		if (key == INPUT_ENTER || key == INPUT_ESCAPE || key == INPUT_QUIT)
			return key == INPUT_ENTER;
		edit_text(text, key);
	}
}

static void draw_window(struct browser *browser, const char *title, const string_vec *lines, struct list *list,
                        bool selects)
{
	struct screen *screen = &browser->screen;
	int width = (int)text_width(title, strlen(title));

	vec_for_each(line, lines)
		width = MAX(width, (int)text_width(*line, strlen(*line)));
	width = MIN(width, screen->columns - 2 * MARGIN);
	list->height = MAX(MIN((int)lines->count, screen->rows - 4), 1);

	/* Text has no selected line: its first one stands in. */
	list->count = selects ? lines->count : lines->count - MIN(lines->count, (size_t)list->height - 1);
	list__fit(list);
	if (!selects)
		list->top = list->selected;

	const int left = (screen->columns - width) / 2, first_row = (screen->rows - list->height) / 2;
	const bool has_more = list->top + (size_t)list->height < lines->count;

	browser__draw(browser);
	for (int row = -1; row <= list->height; row++)
		screen__draw_box(screen, first_row + row, left - MARGIN, width + 2 * MARGIN, "", STYLE_BAR);
	screen__draw_box(screen, first_row - 1, left, width, title, STYLE_BAR);
	screen__draw_box(screen, first_row + list->height, left, width, has_more ? "(more below)" : "", STYLE_BAR);
	for (size_t i = list->top; i < MIN(lines->count, list->top + (size_t)list->height); i++) {
		const int row = first_row + (int)(i - list->top);
		const enum style style = selects && i == list->selected ? STYLE_SELECTED : STYLE_PLAIN;

		screen__draw_box(screen, row, left - 1, width + 2, style == STYLE_SELECTED ? ">" : "", style);
		screen__draw_box(screen, row, left, width, lines->items[i], style);
	}
	screen__show(screen, -1, 0);
}

int dialog__choose(struct browser *browser, const char *title, const string_vec *items, int first_choice)
{
	struct list list = { .selected = (size_t)first_choice };

	while (items->count) {
		draw_window(browser, title, items, &list, true);

		const int key = browser__wait_for_key(browser, false);

		if (key == INPUT_ENTER || key == INPUT_RIGHT)
			return (int)list.selected;
		if (key == INPUT_ESCAPE || key == INPUT_LEFT || key == 'q' || key == INPUT_QUIT)
			break;
		for (size_t i = 0; i < items->count; i++) {
			if (items->items[i][0] == key && items->items[i][1] == ' ')
				return (int)i;
		}
		list__handle_key(&list, key);
	}
	return -1;
}

static void wrap(const char *text, size_t width, string_vec *lines)
{
	while (*text) {
		const size_t length = strcspn(text, "\n"),
			     fitting = length ? MAX(text_clip(text, length, width), (size_t)1) : 0;

		vec_push(lines, xstrndup(text, fitting));
		text += fitting + (text[fitting] == '\n');
	}
}

void dialog__show(struct browser *browser, const char *title, const char *text)
{
	struct list list = { 0 };

	for (int key = INPUT_RESIZE; key == INPUT_RESIZE || list__handle_key(&list, key);) {
		string_vec lines = { 0 };

		wrap(text, (size_t)MAX(browser->screen.columns - 2 * MARGIN, 2), &lines);
		draw_window(browser, title, &lines, &list, false);
		string_vec__free(&lines);
		key = browser__wait_for_key(browser, false);
	}
}

void browser__explain(struct browser *browser, const struct error *err)
{
	struct outbuf text = { 0 };

	outbuf__put_name(&text, err->text);
	dialog__show(browser, "Error", outbuf__string(&text));
	outbuf__free(&text);
}
