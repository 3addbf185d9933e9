#include "ui/tui/browse.h"

#include "ui/tui/annotate.h"
#include "ui/tui/rows.h"
#include "util/cmd/annotate/summary.h"
#include "util/report/advice.h"

static int choose_stdio(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	*(enum interface *)target = INTERFACE_STDIO;
	return 0;
}

static int choose_tui(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	*(enum interface *)target = INTERFACE_TUI;
	return 0;
}

const struct option interface_option_table[] = {
	OPT_CALLBACK(0, "stdio", NONE, choose_stdio, NULL, "print text"),
	OPT_CALLBACK(0, "tui", NONE, choose_tui, NULL, "use the browser (default on a terminal)"),
	OPT_END,
};

int choose_interface(enum interface *interface, const char *text_option, bool is_wanted, struct error *err)
{
	struct error reason;

	if (*interface == INTERFACE_TUI && text_option)
		return error__set(err, "%s is for text, not for the browser. Leave out --tui.", text_option);
	if (*interface == INTERFACE_ANY)
		*interface = is_wanted && !text_option && !screen__check(&reason) ? INTERFACE_TUI : INTERFACE_STDIO;
	if (*interface == INTERFACE_STDIO || !screen__check(err))
		return 0;
	error__append(err, " --stdio prints text instead.");
	return -1;
}

static void put_help(const struct key_help *help, struct outbuf *out)
{
	for (; help->keys; help++)
		outbuf__printf(out, "%-16s %s\n", help->keys, help->action);
}

static void show_help(struct browser *browser, const struct view *view)
{
	static const struct key_help everywhere[] = {
		{ "w", "Show long names whole, or shortened" },
		{ "? h F1", "This help" },
		{ "q Esc", "Go back; q in the first view quits" },
		{ "Ctrl-C", "Quit" },
		{ 0 },
	};
	struct outbuf text = { 0 };

	put_help(view->type->help, &text);
	put_help(everywhere, &text);
	dialog__show(browser, "Keys", outbuf__string(&text));
	outbuf__free(&text);
}

static void handle_key(struct browser *browser, int key)
{
	struct view *view = browser__current_view(browser);

	browser->message.size = 0;
	if (view->type->handle_key(view, browser, key))
		return;
	if (key == '?' || key == 'h' || key == INPUT_F1)
		show_help(browser, view);
	else if (key == 'w')
		browser->whole_names = !browser->whole_names;
	else if (key == 'q' || (key == INPUT_ESCAPE && browser->views.count > 1))
		browser__pop(browser);
	else
		browser__say(browser, key == INPUT_ESCAPE ? "There is nothing to go back to; q quits."
		                                          : "That key does nothing here; ? lists the keys.");
}

void browser__run(struct browser *browser)
{
	while (browser->views.count && !browser->quitting) {
		browser__draw(browser);
		screen__show(&browser->screen, -1, 0);

		const int key = browser__wait_for_key(browser, true);

		if (key != INPUT_RESIZE && key != INPUT_QUIT)
			handle_key(browser, key);
	}
}

static void greet(struct browser *browser, bool has_advice)
{
	const struct profile *profile = browser->report->profile;

	if (browser->top && browser->top->own_processes_only)
		browser__say(browser, OWN_PROCESSES_NOTICE);
	else if (profile->lost_samples)
		browser__say(browser, "The kernel lost %" PRIu64 " samples. ? lists the keys.", profile->lost_samples);
	else if (has_advice)
		browser__say(browser, "Some stacks or names are missing; i says why. ? lists the keys.");
}

int browse(struct report *report, struct top *top, const struct text_style *style,
           const struct annotate_options *annotate, const struct outbuf *headers, const struct config *config,
           struct error *err)
{
	struct rows_options options = { .style = style,
		                        .show_titles = config__get_bool(config, "ui.show-headers", true) };
	struct outbuf about = { 0 };
	struct browser browser;

	if (browser__open(&browser, report, top, style->color, err))
		return -1;
	browser.annotate = annotate;
	if (headers) {
		stack_quality__advise(&report->profile->all.quality, "", &about);
		advise_on_symbols(report->profile, "", &about);
	}
	greet(&browser, about.size);
	if (headers) {
		outbuf__put(&about, headers->data, headers->size);
		options.file_headers = outbuf__string(&about);
	}
	browser__say_now(&browser, "Sorting...");
	browser__push(&browser, rows_view__new(&browser, &options));
	browser__run(&browser);
	browser__close(&browser);
	outbuf__free(&about);
	return 0;
}

int browse_annotations(struct report *report, const struct annotate_options *annotate, bool color, struct error *err)
{
	const struct text_style style = { .color = color };
	struct hottest_function hottest;
	struct browser browser;

	if (report__hottest_function(report, &hottest, err) || browser__open(&browser, report, NULL, color, err))
		return -1;
	browser.annotate = annotate;
	if (!hottest.is_alone)
		browser__push(&browser,
		              rows_view__new(&browser, &(struct rows_options){ &style, .show_titles = true }));

	const int result = browser__annotate(&browser, hottest.series, hottest.location, err);

	if (result && !hottest.is_alone)
		browser__say(&browser, "The hottest function cannot be annotated; a on it says why.");
	browser__run(&browser);
	browser__close(&browser);
	return hottest.is_alone ? result : 0;
}
