#include "ui/tui/screen.h"
#include "util/base/library.h"

int screen__check(struct error *err)
{
	return library__left_out(LIBRARY_SLANG, err);
}

int screen__open(struct screen *screen, UNUSED bool color, struct error *err)
{
	*screen = (struct screen){ 0 };
	return screen__check(err);
}

void screen__close(UNUSED struct screen *screen)
{
}

int screen__read_key(UNUSED struct screen *screen)
{
	abort();
}

void screen__draw(UNUSED struct screen *screen, UNUSED int row, UNUSED int column, UNUSED const struct line *line,
                  UNUSED enum style style)
{
	abort();
}

void screen__draw_box(UNUSED struct screen *screen, UNUSED int row, UNUSED int column, UNUSED int width,
                      UNUSED const char *text, UNUSED enum style style)
{
	abort();
}

void screen__show(UNUSED struct screen *screen, UNUSED int cursor_row, UNUSED int cursor_column)
{
	abort();
}
