#include "ui/tui/c2c.h"

#include "ui/tui/annotate.h"
#include "ui/tui/browse.h"
#include "util/cmd/c2c/text.h"

#define TITLE_ROWS 3

struct c2c_view {
	struct view view;
	struct c2c *c2c;
	c2c_graph_fn *format_graph;
	const struct access_group *line; /* whose rows it shows; NULL for the table of lines */
	string_vec text;
	struct list list;
};

static void refresh(struct view *view, UNUSED struct browser *browser)
{
	struct c2c_view *self = (struct c2c_view *)view;

	string_vec__free(&self->text);
	if (self->line)
		c2c__format_rows(self->c2c, self->line->first_row, self->line->row_count, &self->text);
	else
		c2c__format_lines(self->c2c, &self->text);
	self->list.count = self->text.count - C2C_HEADINGS;
}

static void draw_text(struct c2c_view *self, struct browser *browser, int row, const char *text, enum style style)
{
	struct line *line = browser__line(browser);

	outbuf__puts(&line->text, text + strlen("# "));
	screen__draw(&browser->screen, row, -self->list.scroll, line, style);
}

static void draw(struct view *view, struct browser *browser)
{
	struct c2c_view *self = (struct c2c_view *)view;
	struct line *title = browser__line(browser);
	struct list *list = &self->list;

	if (self->line)
		outbuf__printf(&title->text, "Cacheline 0x%" PRIx64 ": %" PRIu64 " records",
		               c2c__line_address(self->c2c, self->line), self->line->counts.of[ACCESS_ANY]);
	else
		outbuf__printf(&title->text, "Shared Data Cache Line Table: %zu lines", list->count);
	screen__draw(&browser->screen, 0, 0, title, STYLE_BAR);
	for (int row = 1; row < TITLE_ROWS; row++)
		draw_text(self, browser, row, self->text.items[row - 1], STYLE_BOLD);
	list->height = browser->screen.rows - TITLE_ROWS - 1;
	list__fit(list);
	for (size_t i = list->top; i < list->count && (int)(i - list->top) < list->height; i++)
		draw_text(self, browser, TITLE_ROWS + (int)(i - list->top), self->text.items[C2C_HEADINGS + i],
		          i == list->selected ? STYLE_SELECTED : STYLE_PLAIN);
}

static void destroy(struct view *view)
{
	string_vec__free(&((struct c2c_view *)view)->text);
	free(view);
}

static void push_view(struct browser *browser, struct c2c_view pattern)
{
	struct c2c_view *self = xmemdup(&pattern, sizeof(pattern));

	refresh(&self->view, browser);
	browser__push(browser, &self->view);
}

static bool move(struct c2c_view *self, int key)
{
	return list__handle_key(&self->list, key) || scroll_sideways(&self->list.scroll, key);
}

static void show_graph(const struct c2c_view *self, struct browser *browser, const struct access_group *row)
{
	auto_outbuf struct outbuf graph = { 0 };

	self->format_graph(self->c2c, row, &graph);
	if (graph.size)
		dialog__show(browser, "Callers", outbuf__string(&graph));
	else
		browser__say(browser, "This row has no call graph. Record with -g, or lower the threshold of -g.");
}

static void annotate(const struct c2c_view *self, struct browser *browser, const struct frame *frame)
{
	const struct location location = { .dso = frame->dso,
		                           .symbol = frame->symbol,
		                           .offset = frame->symbol ? 0 : frame->offset };
	struct error err;

	if (!(self->c2c->options.coalescing & BY_CODE))
		browser__say(browser, "This row is not one function. Start again with --coalesce iaddr.");
	else if (browser__annotate(browser, 0, &location, &err))
		browser__explain(browser, &err);
}

static bool handle_row_key(struct view *view, struct browser *browser, int key)
{
	struct c2c_view *self = (struct c2c_view *)view;
	struct c2c_options *options = &self->c2c->options;
	const struct access_group *row = &self->c2c->rows.items[self->line->first_row + self->list.selected];

	if (key == INPUT_ENTER)
		show_graph(self, browser, row);
	else if (key == 'a')
		annotate(self, browser, row->first->frame);
	else if (key == 'n')
		options->node_detail = (options->node_detail + 1) % NODE_DETAIL_COUNT;
	else if (key == 's' || key == 'w')
		options->whole_names = !options->whole_names;
	else
		return move(self, key);
	refresh(view, browser);
	return true;
}

static const struct key_help row_help[] = {
	{ "Up Down PgUp ...", "Move; Left and Right scroll sideways" },
	{ "Enter", "The callers of this access" },
	{ "a", "Annotate the function" },
	{ "n", "The nodes, their shares or their CPUs" },
	{ 0 },
};

static const struct view_type row_view = {
	.draw = draw,
	.handle_key = handle_row_key,
	.refresh = refresh,
	.destroy = destroy,
	.help = row_help,
	.hint = "? keys  Enter callers  a annotate  n nodes  Right more columns  Esc back"
};

static bool handle_line_key(struct view *view, struct browser *browser, int key)
{
	struct c2c_view *self = (struct c2c_view *)view;
	auto_outbuf struct outbuf text = { 0 };

	if (key == 'd' || key == INPUT_ENTER) {
		push_view(browser, (struct c2c_view){ .view.type = &row_view,
		                                      .c2c = self->c2c,
		                                      .format_graph = self->format_graph,
		                                      .line = &self->c2c->lines.items[self->list.selected] });
	} else if (key == 'i') {
		c2c__format_statistics(self->c2c, &text);
		dialog__show(browser, "Statistics", outbuf__string(&text));
	} else {
		return move(self, key);
	}
	return true;
}

static const struct key_help line_help[] = {
	{ "Up Down PgUp ...", "Move; Left and Right scroll sideways" },
	{ "Enter d", "The line's offsets, and the code that touches them" },
	{ "i", "The statistics of all accesses" },
	{ 0 },
};

static const struct view_type line_view = { .draw = draw,
	                                    .handle_key = handle_line_key,
	                                    .refresh = refresh,
	                                    .destroy = destroy,
	                                    .help = line_help,
	                                    .hint = "? keys  Enter offsets  i statistics  Right more columns  q quit" };

int browse_c2c(struct c2c *c2c, c2c_graph_fn *format_graph, const struct annotate_options *annotate_options, bool color,
               struct error *err)
{
	struct browser browser;

	if (browser__open(&browser, &c2c->report, NULL, color, err))
		return -1;
	browser.annotate = annotate_options;
	push_view(&browser, (struct c2c_view){ .view.type = &line_view, .c2c = c2c, .format_graph = format_graph });
	browser__run(&browser);
	browser__close(&browser);
	return 0;
}
