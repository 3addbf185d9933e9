/* The terminal as rows of styled text. slang is loaded when a screen opens, and used nowhere else. */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/vec.h"
#include "util/cli/keyboard.h"

enum style {
	STYLE_PLAIN,
	STYLE_SELECTED,
	STYLE_BAR, /* the title, the status line and dialogs */
	STYLE_BOLD,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_FAINT,
	STYLE_SOURCE,
	STYLE_ARROW,
	STYLE_FLAME_USER, /* and the two after it, so that neighbours differ */
	STYLE_FLAME_KERNEL = STYLE_FLAME_USER + 3,
	STYLE_FLAME_OTHER = STYLE_FLAME_KERNEL + 3,
	STYLE_FLAME_MATCH,
	STYLE_COUNT,
};

/* Append to `text` what is safe for a terminal: names go through outbuf__put_name(). A zeroed one is empty. */
struct line {
	struct outbuf text;
	VEC(struct span {
		size_t start;
		enum style style;
	}) spans;
};

/* For the text that follows. */
static inline void line__style(struct line *line, enum style style)
{
	vec_push(&line->spans, (struct span){ line->text.size, style });
}

static inline void line__clear(struct line *line)
{
	line->text.size = line->spans.count = 0;
}

static inline void line__free(struct line *line)
{
	outbuf__free(&line->text);
	vec_free(&line->spans);
}

enum style percent_style(double percent);

/* "12.34%", right-aligned and coloured by its size. What follows is plain. */
void line__put_percent(struct line *line, double percent, int width);

struct screen {
	int rows, columns;
	bool has_unicode; /* else keep to ASCII for arrows and rules */
	struct keyboard keyboard;
	struct slang *slang;
};

/* Fails unless slang is there, and stdin and stdout are a terminal that can show a screen. */
int screen__check(struct error *err);

int screen__open(struct screen *screen, bool color, struct error *err);
void screen__close(struct screen *screen);

/* As keyboard__read(), but it sees to Ctrl-Z and resizing itself, and then returns INPUT_RESIZE. */
int screen__read_key(struct screen *screen);

/*
 * Fills the row from `column` on, which is negative for a line that is scrolled. With a `style` other than
 * STYLE_PLAIN, the line's own styles are not used.
 */
void screen__draw(struct screen *screen, int row, int column, const struct line *line, enum style style);

/* Exactly `width` columns, clipped or padded. */
void screen__draw_box(struct screen *screen, int row, int column, int width, const char *text, enum style style);

/* Shows what was drawn, with the cursor at this place or, for a negative row, hidden. */
void screen__show(struct screen *screen, int cursor_row, int cursor_column);
