/*
 * Tables from column descriptors. One constant array of columns drives a table's --sort, its aligned text and its
 * CSV. A column names a field of the struct that TABLE_ROW stands for where the array is written.
 */
#pragma once

#include "util/base/loops.h"
#include "util/base/vec.h"

enum cell_type {
	CELL_U64,
	CELL_U32,
	CELL_S32,
	CELL_DOUBLE,
	CELL_STRING,
};

/* How a cell looks in aligned text. CSV has the field itself, so its times are nanoseconds. */
enum cell_format {
	CELL_PLAIN,
	CELL_THOUSANDTHS,
	CELL_MICROSECONDS,
	CELL_MILLISECONDS,
	CELL_SECONDS, /* the width is that of the whole seconds */
	CELL_CUSTOM,  /* by put() */
	CELL_LABEL,   /* by put(), in CSV too; the field only sorts */
};

struct table_cell {
	const struct text_table *table;
	const void *row, *field;
};

struct table_column {
	const char *name; /* its sort key and its title in CSV; NULL ends the array */
	size_t offset;
	enum cell_type type;
	enum cell_format format;
	const char *before; /* NULL for a column that only CSV has */
	int width;          /* negative to align left */
	const char *after;
	unsigned int only; /* if not zero, it is shown when the table's `parts` has one of these bits */
	void (*put)(const struct table_cell *cell, struct outbuf *out);
};

// clang-format off
#define TABLE_COLUMN(name_, field, format_, before_, width_, after_, ...)                                              \
	{ .name = (name_), .offset = offsetof(TABLE_ROW, field), .format = CELL_##format_,                             \
	  .type = _Generic(((TABLE_ROW *)0)->field, u64: CELL_U64, u32: CELL_U32, s32: CELL_S32, double: CELL_DOUBLE,  \
	                   char *: CELL_STRING, const char *: CELL_STRING),                                            \
	  .before = (before_), .width = (width_), .after = (after_), __VA_ARGS__ }
// clang-format on
#define CSV_COLUMN(name, field) TABLE_COLUMN(name, field, PLAIN, NULL, 0, NULL)

/* What --sort and --field-separator ask for; NULL when they are not given. */
struct table_style {
	const char *sort, *separator;
};

struct text_table {
	const struct table_column *columns;
	struct table_style style;
	const char *order;                            /* the keys when the style has none that are columns */
	int (*break_tie)(const void *, const void *); /* orders the rows that the keys do not */
	unsigned int parts;
	bool spaced;            /* a blank follows each separator, unless a quote does */
	const void *context;    /* for put() */
	struct loop_pool *pool; /* optional; put() and break_tie() must then suit any thread */
};

const struct table_column *table_columns__find(const struct table_column *columns, const char *name);

/* Appends " a, b, c." */
void table_columns__append_names(const struct table_column *columns, struct error *err);

/* `keys` may be NULL. */
int table_columns__check_keys(const struct table_column *columns, const char *keys, struct error *err);

/* Numbers come largest first, and names in the order of their bytes. */
void text_table__sort_rows(const struct text_table *table, void *rows, size_t count, size_t size);
#define text_table__sort(table, vec) text_table__sort_rows(table, (vec)->items, (vec)->count, sizeof(*(vec)->items))

void text_table__put_row(const struct text_table *table, const void *row, struct outbuf *out);
void text_table__put_rows(const struct text_table *table, const void *rows, size_t count, size_t size,
                          struct outbuf *out);

/* For a table with a separator: a line of the columns' names, and the rows. */
void text_table__put_csv(const struct text_table *table, const void *rows, size_t count, size_t size,
                         struct outbuf *out);

/* A line of dashes. */
void text_table__put_rule(struct outbuf *out, int indent, int length);
