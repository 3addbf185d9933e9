#include "util/cli/table.h"

#include "util/base/csv.h"
#include "util/base/sort.h"
#include "util/base/text.h"

#define KEY_SEPARATORS ", "
#define ROWS_PER_PART 512

const struct table_column *table_columns__find(const struct table_column *columns, const char *name)
{
	while (columns->name && strcmp(columns->name, name) != 0)
		columns++;
	return columns->name ? columns : NULL;
}

void table_columns__append_names(const struct table_column *columns, struct error *err)
{
	for (; columns->name; columns++)
		error__append(err, " %s%c", columns->name, columns[1].name ? ',' : '.');
}

int table_columns__check_keys(const struct table_column *columns, const char *keys, struct error *err)
{
	auto_strings string_vec names = { 0 };

	split_list(&names, keys ?: "", KEY_SEPARATORS);

	bool valid = !keys || names.count;

	vec_for_each(name, &names)
		valid = valid && table_columns__find(columns, *name);
	if (valid)
		return 0;
	error__format(err, 0, "cannot sort by '%s'. The keys are:", keys);
	table_columns__append_names(columns, err);
	return -1;
}

struct row_order {
	VEC(struct table_column) keys;
	int (*break_tie)(const void *, const void *);
};

#define FIELD(row, column, type) (*(type const *)((const char *)(row) + (column)->offset))

static s64 integer_of(const struct table_column *column, const void *row)
{
	return column->type == CELL_U64   ? FIELD(row, column, s64)
	       : column->type == CELL_U32 ? (s64)FIELD(row, column, u32)
	                                  : FIELD(row, column, s32);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct row_order *order = context;

	vec_for_each(key, &order->keys) {
		const int result = key->type == CELL_U64      ? COMPARE(FIELD(b, key, u64), FIELD(a, key, u64))
		                   : key->type == CELL_DOUBLE ? COMPARE(FIELD(b, key, double), FIELD(a, key, double))
		                   : key->type == CELL_STRING ? strcmp(FIELD(a, key, char *), FIELD(b, key, char *))
		                                              : COMPARE(integer_of(key, b), integer_of(key, a));

		if (result)
			return result;
	}
	return order->break_tie(a, b);
}

static void add_keys(struct row_order *order, const struct table_column *columns, const char *keys)
{
	auto_strings string_vec names = { 0 };

	split_list(&names, keys ?: "", KEY_SEPARATORS);
	vec_for_each(name, &names) {
		const struct table_column *column = table_columns__find(columns, *name);

		if (column)
			vec_push(&order->keys, *column);
	}
}

void text_table__sort_rows(const struct text_table *table, void *rows, size_t count, size_t size)
{
	struct row_order order = { .break_tie = table->break_tie };

	add_keys(&order, table->columns, table->style.sort);
	if (!order.keys.count)
		add_keys(&order, table->columns, table->order);
	qsort_in_parallel(table->pool, rows, count, size, compare_rows, &order);
	vec_free(&order.keys);
}

static void put_cell(const struct text_table *table, const struct table_column *column, enum cell_format format,
                     int width, const void *row, struct outbuf *out)
{
	const size_t start = out->size;

	if (format == CELL_CUSTOM || format == CELL_LABEL) {
		column->put(&(struct table_cell){ table, row, &FIELD(row, column, char) }, out);
		outbuf__pad(out, start, width);
		return;
	}
	if (column->type == CELL_STRING) {
		outbuf__put_name_padded(out, FIELD(row, column, char *), width);
		return;
	}

	const double real =
		column->type == CELL_DOUBLE ? FIELD(row, column, double) : (double)(u64)integer_of(column, row);

	if (format == CELL_THOUSANDTHS || format == CELL_MILLISECONDS)
		outbuf__put_three_decimals(out, format == CELL_MILLISECONDS ? real / NSEC_PER_MSEC : real, width);
	else if (format == CELL_MICROSECONDS || column->type == CELL_DOUBLE)
		outbuf__put_hundredths(out, format == CELL_MICROSECONDS ? real / NSEC_PER_USEC : real, width);
	else if (format == CELL_SECONDS)
		outbuf__put_time(out, FIELD(row, column, u64), width, false);
	else if (column->type == CELL_U64)
		outbuf__put_unsigned(out, FIELD(row, column, u64), width, ' ');
	else
		outbuf__put_signed(out, integer_of(column, row), width);
}

static bool is_shown(const struct text_table *table, const struct table_column *column)
{
	return (column->before || table->style.separator) && (!column->only || (column->only & table->parts));
}

/* Without a row, the names of the columns. */
static void put_csv_line(const struct text_table *table, const void *row, struct outbuf *out)
{
	const char *separator = "";

	for (const struct table_column *column = table->columns; column->name; column++) {
		if (!is_shown(table, column))
			continue;
		outbuf__puts(out, separator);

		const size_t start = out->size;

		if (row)
			put_cell(table, column, column->format == CELL_LABEL ? CELL_LABEL : CELL_PLAIN, 0, row, out);
		else
			outbuf__puts(out, column->name);
		if (!row || column->format == CELL_LABEL || column->type == CELL_STRING)
			csv__quote(out, start, table->style.separator);
		if (table->spaced && *separator && outbuf__string(out)[start] != '"')
			outbuf__pad(out, start, (int)text_width(out->data + start, out->size - start) + 1);
		separator = table->style.separator;
	}
}

void text_table__put_row(const struct text_table *table, const void *row, struct outbuf *out)
{
	if (table->style.separator)
		put_csv_line(table, row, out);
	for (const struct table_column *column = table->columns; !table->style.separator && column->name; column++) {
		if (!is_shown(table, column))
			continue;
		outbuf__puts(out, column->before);
		put_cell(table, column, column->format, column->width, row, out);
		outbuf__puts(out, column->after);
	}
	outbuf__putc(out, '\n');
}

struct row_parts {
	const struct text_table *table;
	const char *rows;
	size_t count, size;
};

static void put_part(void *context, size_t index, struct outbuf *out)
{
	const struct row_parts *parts = context;

	for (size_t i = index * ROWS_PER_PART; i < MIN((index + 1) * ROWS_PER_PART, parts->count); i++)
		text_table__put_row(parts->table, parts->rows + i * parts->size, out);
}

void text_table__put_rows(const struct text_table *table, const void *rows, size_t count, size_t size,
                          struct outbuf *out)
{
	parallel_format(table->pool, (count + ROWS_PER_PART - 1) / ROWS_PER_PART, put_part,
	                &(struct row_parts){ table, rows, count, size }, append_part, out);
}

void text_table__put_csv(const struct text_table *table, const void *rows, size_t count, size_t size,
                         struct outbuf *out)
{
	put_csv_line(table, NULL, out);
	outbuf__putc(out, '\n');
	text_table__put_rows(table, rows, count, size, out);
}

void text_table__put_rule(struct outbuf *out, int indent, int length)
{
	outbuf__fill(out, ' ', indent);
	outbuf__fill(out, '-', length);
	outbuf__putc(out, '\n');
}
