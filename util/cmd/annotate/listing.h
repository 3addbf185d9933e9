/* An annotation as rows of text, for both the printed form and the browser. */
#pragma once

#include "util/cmd/annotate/annotation.h"

enum listing_row_kind {
	ROW_INSTRUCTION,
	ROW_LINE,      /* heads the instructions that follow it */
	ROW_COUNTED,   /* a line with its samples, in the source-only view */
	ROW_BARE_LINE, /* one between those, that has no code */
};

struct listing_row {
	enum listing_row_kind kind;
	u32 index;  /* an instruction or a line; for ROW_BARE_LINE, a line of the same file */
	u32 number; /* of a line in its file */
};

/* Zeroed, apart from the first four, it is empty. */
struct listing {
	const struct annotation *annotation;
	const struct annotate_options *options;
	bool compact;                                      /* offsets for addresses, and only where a jump lands */
	void (*shorten)(struct outbuf *out, size_t start); /* optional: for the name that was just appended */

	VEC(struct listing_row) rows;
	bool is_source_only;
	int value_width, address_width, number_width;
	u8 longest_instruction;
};

/* Makes the rows anew, after the options or the samples have changed. */
void listing__build(struct listing *listing);
void listing__free(struct listing *listing);

/* In the source-only view, these go by the instruction's line, and by a line's hottest instruction. */
size_t listing__row_of_instruction(const struct listing *listing, u32 instruction);
u32 listing__instruction_of_row(const struct listing *listing, size_t row);

/* The rows that have samples of their own, hottest first. */
void listing__hottest_rows(const struct listing *listing, u32_vec *rows);

/* NULL for a row that has no samples to show. */
const struct weight *listing__weight(const struct listing *listing, const struct listing_row *row, size_t column);
double listing__percent_in(const struct listing *listing, const struct listing_row *row, size_t column);

/* The pieces of a row, all safe for a terminal. A value fills `value_width` columns. */
void listing__format_value(const struct listing *listing, const struct listing_row *row, size_t column,
                           struct outbuf *out);
void listing__format_label(const struct listing *listing, const struct listing_row *row, struct outbuf *out);
void listing__format_text(const struct listing *listing, const struct listing_row *row, struct outbuf *out);

/* What follows the text: where a line comes from, or what an instruction reads. Often nothing. */
void listing__format_remark(const struct listing *listing, const struct listing_row *row, struct outbuf *out);

enum arrow {
	ARROW_NONE,
	ARROW_UP,
	ARROW_DOWN,
	ARROW_OUT,
	ARROW_BACK,
};

enum arrow listing__arrow(const struct listing *listing, const struct listing_row *row);

/* One column of UTF-8. */
const char *arrow_text(enum arrow arrow);

/* "file.c:12" */
void listing__format_place(const struct listing *listing, const struct source_line *line, struct outbuf *out);

/* "Percent", and "local period". */
const char *annotate_options__value_title(const struct annotate_options *options);
const char *annotate_options__percent_type(const struct annotate_options *options);
