#include "ui/tui/function.h"

#include "ui/tui/annotate.h"
#include "util/base/statistics.h"
#include "util/report/neighbours.h"

#define PERCENT_WIDTH 8

/* Its lines are the callers, the function itself, and the callees. */
struct function_view {
	struct view view;
	struct view_scope scope;
	struct location function;
	struct neighbours neighbours;
	struct list list;
};

static const struct location *location_at(const struct function_view *self, const struct profile *profile, size_t index,
                                          u64 *period)
{
	const struct neighbours *found = &self->neighbours;
	const size_t callers = found->callers.count;

	*period = found->total;
	if (index == callers)
		return &self->function;

	/* The heaviest caller stands next to the function. */
	const struct neighbour *neighbour = index < callers ? &found->callers.items[callers - 1 - index]
	                                                    : &found->callees.items[index - callers - 1];

	*period = neighbour->period;
	return &profile->all.locations.items[neighbour->location];
}

static void format_line(const struct function_view *self, struct browser *browser, size_t index, struct line *line)
{
	const struct profile *profile = browser->report->profile;
	const size_t callers = self->neighbours.callers.count;
	const u64 all = profile->series.items[self->scope.series].total.period;
	u64 period;
	const struct location *location = location_at(self, profile, index, &period);

	line__put_percent(line, percent_of(period, all), PERCENT_WIDTH);
	line__put_percent(line, percent_of(period, self->neighbours.total), PERCENT_WIDTH + 2);
	outbuf__puts(&line->text, index < callers ? "  caller    " : index > callers ? "  callee    " : "  ");
	line__style(line, index == callers ? STYLE_BOLD : STYLE_PLAIN);
	format_frame(&(struct location){ .symbol = location->symbol,
	                                 .offset = location->symbol ? 0 : location__bare_address(location) },
	             !browser->whole_names, &line->text);
	line__style(line, STYLE_FAINT);
	outbuf__puts(&line->text, "  ");
	outbuf__put_name(&line->text, location__dso_name(location));
	line__style(line, STYLE_PLAIN);
	if (index == callers)
		outbuf__printf(&line->text, "  (self %.2f%%)", percent_of(self->neighbours.self, all));
}

static void draw(struct view *view, struct browser *browser)
{
	struct function_view *self = (struct function_view *)view;
	struct screen *screen = &browser->screen;
	struct line *line = browser__line(browser);
	struct list *list = &self->list;

	outbuf__puts(&line->text, "Callers and callees of ");
	format_frame(&self->function, !browser->whole_names, &line->text);
	screen__draw(screen, 0, 0, line, STYLE_BAR);
	screen__draw_box(screen, 1, 0, screen->columns, "  Of all   Of this", STYLE_BOLD);
	list->height = screen->rows - 3;
	list__fit(list);
	for (size_t i = list->top; i < list->count && (int)(i - list->top) < list->height; i++) {
		format_line(self, browser, i, browser__line(browser));
		screen__draw(screen, 2 + (int)(i - list->top), -list->scroll, line,
		             i == list->selected ? STYLE_SELECTED : STYLE_PLAIN);
	}
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct function_view *self = (struct function_view *)view;
	u64 period;

	if (key == INPUT_ENTER)
		key = self->list.selected == self->neighbours.callers.count ? 'a' : 'x';
	return list__handle_key(&self->list, key) || scroll_sideways(&self->list.scroll, key) ||
	       open_function(browser, &self->scope,
	                     location_at(self, browser->report->profile, self->list.selected, &period), key);
}

static void refresh(struct view *view, struct browser *browser)
{
	struct function_view *self = (struct function_view *)view;
	const struct profile *profile = browser->report->profile;
	const s64 distance = (s64)self->list.selected - (s64)self->neighbours.callers.count;

	neighbours__find(&self->neighbours, profile, self->scope.series, &self->scope.zoom,
	                 profile__function_id(profile, &self->function));
	self->list.count = self->neighbours.callers.count + 1 + self->neighbours.callees.count;
	self->list.height = browser->screen.rows - 3;
	list__jump(&self->list,
	           MIN((size_t)MAX((s64)self->neighbours.callers.count + distance, 0), self->list.count - 1));
}

static void destroy(struct view *view)
{
	neighbours__free(&((struct function_view *)view)->neighbours);
	free(view);
}

static const struct key_help help[] = {
	{ "Up Down PgUp ...", "Move; Left and Right scroll sideways" },
	{ "Enter", "Go to the caller or callee" },
	FUNCTION_HELP,
	{ 0 },
};

static const struct view_type function_view = { draw,    handle_key, refresh,
	                                        destroy, help,       "? keys  Enter go to it  a annotate  Esc back" };

static void show_neighbours(struct browser *browser, const struct view_scope *scope, const struct location *location)
{
	struct function_view *self = xcalloc(1, sizeof(*self));

	*self = (struct function_view){ .view.type = &function_view, .scope = *scope, .function = *location };
	refresh(&self->view, browser);
	browser__push(browser, &self->view);
}

static void show_name(struct browser *browser, const struct location *location)
{
	struct outbuf text = { 0 };

	location__format_symbol(location, &text);
	outbuf__puts(&text, "\n\nin ");
	outbuf__put_name(&text, location->dso ? dso__long_name(location->dso) : location__dso_name(location));
	dialog__show(browser, "Function", outbuf__string(&text));
	outbuf__free(&text);
}

static void annotate(struct browser *browser, const struct view_scope *scope, const struct location *location)
{
	struct error err;

	if (browser__annotate(browser, scope->series, location, &err))
		browser__explain(browser, &err);
}

bool open_function(struct browser *browser, const struct view_scope *scope, const struct location *location, int key)
{
	if (key != 'a' && key != 'x' && key != 'n')
		return false;
	if (!location)
		browser__say(browser, "This line is not one function.");
	else if (key == 'a')
		annotate(browser, scope, location);
	else if (key == 'n')
		show_name(browser, location);
	else if (!browser->report->profile->options.stacks)
		browser__say(browser, NO_STACKS_MESSAGE);
	else
		show_neighbours(browser, scope, location);
	return true;
}
