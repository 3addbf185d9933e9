#include "ui/tui/view.h"

#include <errno.h>
#include <fcntl.h>

#include "util/base/signals.h"
#include "util/base/text.h"
#include "util/cmd/top/top.h"
#include "util/symbol/shorten.h"

int browser__open(struct browser *browser, struct report *report, struct top *top, bool color, struct error *err)
{
	*browser = (struct browser){ .report = report, .top = top };
	return screen__open(&browser->screen, color, err);
}

void browser__push(struct browser *browser, struct view *view)
{
	view->updates = browser->report->profile->updates;
	vec_push(&browser->views, view);
}

void browser__pop(struct browser *browser)
{
	struct view *view = browser->views.items[--browser->views.count];

	view->type->destroy(view);
}

void browser__close(struct browser *browser)
{
	screen__close(&browser->screen);
	while (browser->views.count)
		browser__pop(browser);
	vec_free(&browser->views);
	line__free(&browser->line);
	outbuf__free(&browser->message);
}

void browser__say(struct browser *browser, const char *format, ...)
{
	struct outbuf text = { 0 };
	va_list args;

	va_start(args, format);
	outbuf__vprintf(&text, format, args);
	va_end(args);
	browser->message.size = 0;
	outbuf__put_name(&browser->message, outbuf__string(&text));
	outbuf__free(&text);
}

static void draw_last_row(struct browser *browser, const char *text)
{
	screen__draw_box(&browser->screen, browser->screen.rows - 1, 0, browser->screen.columns, text, STYLE_BAR);
}

void browser__say_now(struct browser *browser, const char *text)
{
	draw_last_row(browser, text);
	screen__show(&browser->screen, -1, 0);
}

void browser__put_name(const struct browser *browser, const char *name, struct outbuf *out)
{
	const size_t start = out->size;

	outbuf__put_name(out, name);
	if (!browser->whole_names)
		shorten_name(out, start);
}

int browser__create_file(struct browser *browser, const char *stem, char **path)
{
	for (int number = 0;; number++) {
		*path = xasprintf("%s.%d", stem, number);

		const int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd < 0 && errno == EEXIST) {
			free(*path);
			continue;
		}
		if (fd < 0)
			browser__say(browser, "Cannot create %s: %s.", *path, strerror(errno));
		return fd;
	}
}

struct view *browser__current_view(struct browser *browser)
{
	struct view *view = *vec_last(&browser->views);

	if (view->updates != browser->report->profile->updates) {
		view->updates = browser->report->profile->updates;
		view->type->refresh(view, browser);
	}
	return view;
}

void browser__draw(struct browser *browser)
{
	struct view *view = browser__current_view(browser);

	for (int row = 0; row < browser->screen.rows; row++)
		screen__draw_box(&browser->screen, row, 0, browser->screen.columns, "", STYLE_PLAIN);
	view->type->draw(view, browser);
	draw_last_row(browser, browser->message.size ? outbuf__string(&browser->message) : view->type->hint);
}

int browser__wait_for_key(struct browser *browser, bool may_update)
{
	while (!browser->quitting) {
		const int key = screen__read_key(&browser->screen);

		browser->quitting = key == INPUT_QUIT;
		if (key != INPUT_NONE)
			return key;
		if (!browser->top) {
			keyboard__wait(&browser->screen.keyboard, NO_TIMEOUT);
			continue;
		}

		const enum top_news news = top__wait(browser->top, &browser->screen.keyboard, may_update);

		browser->quitting = news == TOP_OVER;
		if (news == TOP_UPDATED)
			return INPUT_RESIZE;
	}
	return INPUT_QUIT;
}
