/* The first view of report and top: the rows of one event, with their call graphs. */
#pragma once

#include "ui/tui/outline.h"
#include "ui/tui/view.h"

struct rows_options {
	const struct text_style *style;
	const char *file_headers; /* the text for the key i; may be NULL */
	bool show_titles;
};

struct view *rows_view__new(struct browser *browser, const struct rows_options *options);

/* The rest is shared by the files of this view. */

enum narrowing {
	NARROWED_TO_DSO,
	NARROWED_TO_KERNEL,
	NARROWED_TO_TASK,
	NARROWED_BY_SEARCH,
};

struct rows_view {
	struct view view;
	struct rows_options options;
	struct text_style style;
	u32 first_series, *series;
	struct graph_options graph;
	double percent_limit;
	bool relative;
	bool by_self; /* the rows are ordered by their own samples, not by those with their callees */

	struct zoom zoom;
	struct outbuf search;
	VEC(enum narrowing) narrowings; /* in the order that Esc undoes, last first */

	struct table table;
	struct columns columns;
	struct hierarchy hierarchy; /* empty unless the rows are nested */
	struct outline outline;
	struct spot top, selected;
	u64 selected_id;    /* of the row to stay on when the table changes; zero for the first, whichever that is */
	size_t lines_above; /* the selected one, on the screen */
	int height, scroll;
};

/* Builds the table from the view's settings. */
void rows_view__rebuild(struct rows_view *rows, struct browser *browser);
void rows_view__draw(struct view *view, struct browser *browser);
void rows_view__format_titles(const struct rows_view *rows, struct line *line);
void rows_view__format_line(struct rows_view *rows, const struct browser *browser, struct spot spot, struct line *line);

/* NULL when there are no rows, or the selected one stands for more than one function. */
const struct location *rows_view__function(struct rows_view *rows);
