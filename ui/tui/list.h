/* Selecting and scrolling, for the views and dialogs that show a list. */
#pragma once

#include "util/base/base.h"

/* A scrolling list of lines of which one is selected. */
struct list {
	size_t count, selected, top;
	int height; /* in rows; set it before list__fit() */
	int scroll; /* columns that are hidden on the left */
};

/* Up, Down, PageUp, PageDown, Space, Home and End. */
bool list__handle_key(struct list *list, int key);

/* Scrolls no more than it takes to show the selected line. */
void list__fit(struct list *list);

/* Selects a line, and brings it to the middle if it is not shown. */
void list__jump(struct list *list, size_t index);

/* Left and Right, which `scroll` follows. */
bool scroll_sideways(int *scroll, int key);
