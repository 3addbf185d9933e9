/* The columns of a table as text: their widths, their titles and their cells. */
#pragma once

#include "util/report/table.h"

#define RED_PERCENT 5.0
#define GREEN_PERCENT 0.5

struct text_style {
	bool color, quiet, short_names;
	bool is_verbose;       /* functions have their addresses, and binaries their paths */
	const char *separator; /* instead of padding; NULL for aligned columns */
	int_vec widths;        /* by column; zero leaves one as wide as its contents */
	int screen_width;      /* zero when the text is not for a terminal */
};

/* -w, for a struct text_style. */
extern const struct option width_option_table[];

struct column {
	enum key_id key;
	const char *title;
	int width;
	bool clipped; /* the user set the width */
};

struct columns {
	const struct table *table;
	const struct text_style *style;
	struct column items[MAX_KEYS];
	int count;
};

/* Measures the table's shown rows. Keys that the table lacks are left out. */
void columns__init(struct columns *columns, const struct table *table, const struct key_list *list,
                   const struct text_style *style);

/* The lines of titles and dots. */
void columns__format_header(const struct columns *columns, struct outbuf *out);

/* The titles alone, after `prefix`, which is two columns wide. */
void columns__format_titles(const struct columns *columns, const char *prefix, struct outbuf *out);

/* A whole line. */
void columns__format_row(const struct columns *columns, u32 row, struct outbuf *out);

/* The row that was last put into a buffer. Start with a zeroed one. */
struct last_row {
	bool exists;
	u32 row;
	size_t start, cell_ends[MAX_KEYS];
};

/* The same, but faster: sorted rows mostly begin as the one before does, so those cells are copied. */
void columns__format_next_row(const struct columns *columns, u32 row, struct last_row *last, struct outbuf *out);

/* One cell. `sums` has an entry for each series. A text cell is padded unless it is `last`. */
void columns__format_sums(const struct columns *columns, const struct column *column, const struct row_sums *sums,
                          struct outbuf *out);
void columns__format_text(const struct columns *columns, const struct column *column, u32 row, bool last,
                          struct outbuf *out);

/* "Command / Symbol", for a hierarchy. */
void columns__format_level_titles(const struct columns *columns, struct outbuf *out);

/* NULL if the key has none. */
const struct column *columns__find(const struct columns *columns, enum key_id key);

/* Of one series' share of a column of sums. */
int columns__cell_width(const struct columns *columns, const struct column *column);

/* What stands before a cell. */
void columns__format_gap(const struct columns *columns, bool first, struct outbuf *out);

/* The escape sequence for a share, or NULL for one that is too small to matter. */
const char *percent_color(double percent);

/* "12.34%", right-aligned, and red or green when it is large enough to matter. */
void format_percent(double percent, int width, bool color, struct outbuf *out);
