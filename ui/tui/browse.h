/* The browser, for report and top. */
#pragma once

#include "ui/columns.h"
#include "util/cli/config.h"
#include "util/cmd/top/top.h"

enum interface {
	INTERFACE_ANY,
	INTERFACE_STDIO,
	INTERFACE_TUI,
};

/* --stdio and --tui, for an enum interface. */
extern const struct option interface_option_table[];

/*
 * Turns INTERFACE_ANY into the browser if the config wants it and the terminal allows it, and else into text.
 * `text_option` names an option in use that only text has, or is NULL.
 */
int choose_interface(enum interface *interface, const char *text_option, bool is_wanted, struct error *err);

struct annotate_options;

/* Returns when the last view is left. */
struct browser;
void browser__run(struct browser *browser);

/* `top` is NULL for a recording, and `headers` for top. */
int browse(struct report *report, struct top *top, const struct text_style *style,
           const struct annotate_options *annotate, const struct outbuf *headers, const struct config *config,
           struct error *err);

/* Opens the hottest function, above the list of all if there are several. */
int browse_annotations(struct report *report, const struct annotate_options *annotate, bool color, struct error *err);
