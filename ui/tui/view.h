/*
 * The browser is a stack of views of one report. The top one fills the screen but for its last row, which shows
 * messages. Keys that it leaves alone go back (q, Esc) or show its help (?, h, F1).
 */
#pragma once

#include "ui/columns.h"
#include "ui/labels.h"
#include "ui/tui/list.h"
#include "ui/tui/screen.h"
#include "util/report/report.h"

struct browser;
struct view;

struct key_help {
	const char *keys, *action;
};

struct view_type {
	void (*draw)(struct view *view, struct browser *browser);

	/* Returns false for a key that it has no use for. */
	bool (*handle_key)(struct view *view, struct browser *browser, int key);

	/* The profile was updated: tables, and numbers of locations and nodes, are void. Symbols and DSOs are not. */
	void (*refresh)(struct view *view, struct browser *browser);
	void (*destroy)(struct view *view);

	const struct key_help *help; /* ends with a zeroed entry */
	const char *hint;            /* for the last row */
};

/* The first member of each view's own struct. */
struct view {
	const struct view_type *type;
	u32 updates; /* of the profile, when it last looked */
};

struct browser {
	struct screen screen;
	struct report *report;
	struct top *top; /* NULL for a recording */
	const struct annotate_options *annotate;
	VEC(struct view *) views;
	struct line line; /* scratch, for drawing */
	struct outbuf message;
	bool whole_names, quitting;
};

/* The report stays the caller's. `top`, if given, is sampled while the browser waits, and updates the report. */
int browser__open(struct browser *browser, struct report *report, struct top *top, bool color, struct error *err);

/* Takes ownership. */
void browser__push(struct browser *browser, struct view *view);

void browser__pop(struct browser *browser);
struct view *browser__current_view(struct browser *browser);
void browser__close(struct browser *browser);

/* For the last row, until the next key. Names in it need no escaping. */
void browser__say(struct browser *browser, const char *format, ...) PRINTF(2, 3);

/* The same, at once: before work that takes a while. */
void browser__say_now(struct browser *browser, const char *text);

/* A function's name, safe for the terminal, and shortened unless the user wants names whole. */
void browser__put_name(const struct browser *browser, const char *name, struct outbuf *out);

/* Opens the first STEM.N that does not exist, or says why not and returns -1. The caller frees `path`. */
int browser__create_file(struct browser *browser, const char *stem, char **path);

/* Empties and returns the scratch line. */
static inline struct line *browser__line(struct browser *browser)
{
	line__clear(&browser->line);
	return &browser->line;
}

/* Dialogs wait for their answer. The profile is not updated meanwhile. */

/* Edits `text` on the last row. Returns false after Esc. */
bool dialog__ask(struct browser *browser, const char *question, struct outbuf *text);

/* Returns the place of the chosen item, or -1. The items are safe for a terminal. "a  Text" has the key a. */
int dialog__choose(struct browser *browser, const char *title, const string_vec *items, int first_choice);

/* Lines of text that is safe for a terminal. Long ones are wrapped. */
void dialog__show(struct browser *browser, const char *title, const char *text);

/* An error, which names its remedy last and so needs more than a row. */
void browser__explain(struct browser *browser, const struct error *err);

/* For dialogs: draws the top view and the last row without showing them, and waits for a key. */
void browser__draw(struct browser *browser);
int browser__wait_for_key(struct browser *browser, bool may_update);
