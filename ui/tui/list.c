#include "ui/tui/list.h"

#include "util/cli/keyboard.h"

#define SCROLL_STEP 16
#define FARTHEST_SCROLL 65536

bool list__handle_key(struct list *list, int key)
{
	const size_t page = (size_t)MAX(list->height, 1), last = list->count ? list->count - 1 : 0;

	switch (key) {
	case INPUT_UP:
		list->selected -= list->selected > 0;
		return true;
	case INPUT_DOWN:
		list->selected += list->selected < last;
		return true;
	case INPUT_PAGE_UP:
		list->selected -= MIN(page, list->selected);
		list->top -= MIN(page, list->top);
		return true;
	case INPUT_PAGE_DOWN:
	case ' ':
		list->selected = MIN(list->selected + page, last);
		list->top += page;
		return true;
	case INPUT_HOME:
	case INPUT_END:
		list->selected = key == INPUT_HOME ? 0 : last;
		return true;
	default:
		return false;
	}
}

void list__fit(struct list *list)
{
	const size_t height = (size_t)MAX(list->height, 1);

	list->selected = MIN(list->selected, list->count ? list->count - 1 : 0);
	list->top = MIN(list->top, MIN(list->selected, list->count > height ? list->count - height : 0));
	if (list->selected >= list->top + height)
		list->top = list->selected - height + 1;
}

void list__jump(struct list *list, size_t index)
{
	const size_t height = (size_t)MAX(list->height, 1);

	list->selected = index;
	if (index < list->top || index >= list->top + height)
		list->top = index - MIN(index, height / 2);
}

bool scroll_sideways(int *scroll, int key)
{
	if (key == INPUT_LEFT)
		*scroll = MAX(*scroll - SCROLL_STEP, 0);
	else if (key == INPUT_RIGHT)
		*scroll = MIN(*scroll + SCROLL_STEP, FARTHEST_SCROLL);
	return key == INPUT_LEFT || key == INPUT_RIGHT;
}
