#include "ui/tui/screen.h"

/* Asks for the prototypes that say const. */
#define ENABLE_SLFUTURE_CONST 1
#include <slang.h>

#include "util/base/library.h"
#include "util/base/text.h"

/* clang-format off */
#define SLANG_SYMBOLS(F) \
	F(utf8_enable) F(tt_initialize) F(tt_get_screen_size) F(tt_tgetstr) F(tt_set_color) F(tt_set_mono) \
	F(tt_add_color_attribute) F(tt_set_cursor_visibility) F(tt_flush_output) F(tt_Screen_Rows) F(tt_Screen_Cols) \
	F(tt_Use_Ansi_Colors) F(smg_init_smg) F(smg_reinit_smg) F(smg_reset_smg) F(smg_suspend_smg) F(smg_resume_smg) \
	F(smg_gotorc) F(smg_set_color) F(smg_write_nchars) F(smg_erase_eol) F(smg_fill_region) F(smg_refresh) \
	F(smg_touch_screen) F(ang_TT_Write_FD)
/* clang-format on */

/* SLNAME is the member NAME. */
struct slang {
#define DECLARE_SYMBOL(name) typeof(SL##name) *name;
	SLANG_SYMBOLS(DECLARE_SYMBOL)
	bool shows_cursor;
};

static const struct look {
	const char *foreground, *background;
	SLtt_Char_Type attributes, without_color;
} looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = { "default", "default", 0, 0 },
	[STYLE_SELECTED] = { "default", "default", SLTT_REV_MASK, SLTT_REV_MASK },
	[STYLE_BAR] = { "white", "blue", 0, SLTT_REV_MASK },
	[STYLE_BOLD] = { "default", "default", SLTT_BOLD_MASK, SLTT_BOLD_MASK },
	[STYLE_HOT] = { "red", "default", 0, SLTT_BOLD_MASK },
	[STYLE_WARM] = { "green", "default", 0, 0 },
	[STYLE_FAINT] = { "magenta", "default", 0, 0 },
	[STYLE_SOURCE] = { "cyan", "default", 0, 0 },
	[STYLE_ARROW] = { "brown", "default", 0, SLTT_BOLD_MASK },
	[STYLE_FLAME_USER] = { "black", "brown", 0, SLTT_ULINE_MASK },
	[STYLE_FLAME_USER + 1] = { "black", "yellow", 0, SLTT_ULINE_MASK },
	[STYLE_FLAME_USER + 2] = { "black", "brightred", 0, SLTT_ULINE_MASK },
	[STYLE_FLAME_KERNEL] = { "black", "cyan", 0, SLTT_ULINE_MASK },
	[STYLE_FLAME_KERNEL + 1] = { "black", "brightcyan", 0, SLTT_ULINE_MASK },
	[STYLE_FLAME_KERNEL + 2] = { "black", "brightblue", 0, SLTT_ULINE_MASK },
	[STYLE_FLAME_OTHER] = { "black", "lightgray", 0, SLTT_ULINE_MASK },
	[STYLE_FLAME_MATCH] = { "white", "magenta", 0, SLTT_ULINE_MASK | SLTT_BOLD_MASK },
};

static int load_slang(struct slang *slang, struct error *err)
{
	static const struct library_symbol symbols[] = {
#define DESCRIBE_SYMBOL(name) { "SL" #name, offsetof(struct slang, name) },
		SLANG_SYMBOLS(DESCRIBE_SYMBOL)
	};

	return library__load(LIBRARY_SLANG, symbols, ARRAY_SIZE(symbols), slang, err);
}

static int prepare(struct slang *slang, struct error *err)
{
	const char *term = getenv("TERM");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error__set(err, "the browser needs a terminal for its input and output.");
	if (load_slang(slang, err))
		return -1;

	/* Names are UTF-8 in any case. */
	slang->utf8_enable(1);
	*slang->ang_TT_Write_FD = STDOUT_FILENO;
	if (!term || slang->tt_initialize(NULL) || !slang->tt_tgetstr("cm"))
		return error__set(err, "the terminal type '%s' is unknown or too simple for the browser. Correct TERM.",
		                  term ? term : "");
	return 0;
}

int screen__check(struct error *err)
{
	struct slang slang;

	return prepare(&slang, err);
}

/* Not setlocale(), which would also refuse a locale that is named but not installed. */
static bool locale_is_unicode(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = getenv(variables[i]);

		if (value && *value)
			return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
	}
	return false;
}

static void set_looks(const struct slang *slang, bool color)
{
	*slang->tt_Use_Ansi_Colors &= color;
	for (int style = 0; style < STYLE_COUNT; style++) {
		slang->tt_set_color(style, NULL, looks[style].foreground, looks[style].background);
		slang->tt_add_color_attribute(style, looks[style].attributes);
		slang->tt_set_mono(style, NULL, looks[style].without_color);
	}
}

static void open_keyboard(struct screen *screen)
{
	/* Plain text, a visible cursor, ordinary keys and the screen as it was. */
	static const char *const capabilities[] = { "me", "ve", "ke", "te" };
	struct outbuf farewell = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *sequence = screen->slang->tt_tgetstr(capabilities[i]);

		outbuf__puts(&farewell, sequence ? sequence : "");
	}
	outbuf__putc(&farewell, '\r');
	keyboard__open(&screen->keyboard, outbuf__string(&farewell));
	outbuf__free(&farewell);
}

static void measure(struct screen *screen)
{
	screen->slang->tt_get_screen_size();
	screen->rows = *screen->slang->tt_Screen_Rows;
	screen->columns = *screen->slang->tt_Screen_Cols;
}

static int start(struct screen *screen, bool color, struct error *err)
{
	struct slang *slang = screen->slang;

	if (prepare(slang, err))
		return -1;
	measure(screen);
	set_looks(slang, color);
	open_keyboard(screen);
	slang->shows_cursor = true;
	if (slang->smg_init_smg() >= 0)
		return 0;
	keyboard__close(&screen->keyboard);
	return error__set(err, "the terminal type '%s' cannot move the cursor.", getenv("TERM"));
}

int screen__open(struct screen *screen, bool color, struct error *err)
{
	*screen = (struct screen){ .slang = xcalloc(1, sizeof(struct slang)), .has_unicode = locale_is_unicode() };
	if (!start(screen, color, err))
		return 0;
	free(screen->slang);
	screen->slang = NULL;
	return -1;
}

static void show_cursor(struct slang *slang, bool visible)
{
	if (slang->shows_cursor != visible)
		slang->tt_set_cursor_visibility(visible);
	slang->shows_cursor = visible;
}

void screen__close(struct screen *screen)
{
	if (!screen->slang)
		return;
	show_cursor(screen->slang, true);
	screen->slang->smg_reset_smg();
	screen->slang->tt_flush_output();
	keyboard__close(&screen->keyboard);
	free(screen->slang);
	screen->slang = NULL;
}

int screen__read_key(struct screen *screen)
{
	struct slang *slang = screen->slang;
	const int key = keyboard__read(&screen->keyboard);

	if (key == INPUT_SUSPEND) {
		show_cursor(slang, true);
		slang->smg_suspend_smg();
		slang->tt_flush_output();
		keyboard__suspend(&screen->keyboard);
		slang->smg_resume_smg();
	} else if (key != INPUT_RESIZE && key != INPUT_CONTROL('L')) {
		return key;
	}
	measure(screen);
	slang->smg_reinit_smg();
	slang->smg_touch_screen();
	return INPUT_RESIZE;
}

void screen__draw(struct screen *screen, int row, int column, const struct line *line, enum style style)
{
	const struct slang *slang = screen->slang;

	slang->smg_set_color(style);
	slang->smg_gotorc(row, MAX(column, 0));
	slang->smg_erase_eol();
	slang->smg_gotorc(row, column);
	for (size_t i = 0, start = 0; i <= line->spans.count; i++) {
		const size_t end =
			i < line->spans.count ? MIN(line->spans.items[i].start, line->text.size) : line->text.size;

		if (end > start)
			slang->smg_write_nchars(line->text.data + start, (unsigned int)(end - start));
		if (i < line->spans.count && style == STYLE_PLAIN)
			slang->smg_set_color(line->spans.items[i].style);
		start = end;
	}
}

void screen__draw_box(struct screen *screen, int row, int column, int width, const char *text, enum style style)
{
	const struct slang *slang = screen->slang;

	if (width <= 0)
		return;
	slang->smg_set_color(style);
	slang->smg_fill_region(row, column, 1, (unsigned int)width, ' ');
	slang->smg_gotorc(row, column);
	slang->smg_write_nchars(text, (unsigned int)text_clip(text, strlen(text), (size_t)width));
}

void screen__show(struct screen *screen, int cursor_row, int cursor_column)
{
	struct slang *slang = screen->slang;

	slang->smg_set_color(STYLE_PLAIN);
	slang->smg_gotorc(MAX(cursor_row, 0), cursor_row < 0 ? 0 : MIN(cursor_column, screen->columns - 1));
	show_cursor(slang, cursor_row >= 0);
	slang->smg_refresh();
}
