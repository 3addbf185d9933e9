#include "ui/columns.h"

#include "util/base/csv.h"
#include "util/base/text.h"
#include "util/symbol/shorten.h"

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define WIDEST_COLUMN 4096
#define ROWS_PER_JOB 8192

/* One very long name should not give every report a ruler of thousands of dots. */
#define LONGEST_LAST_RULER 200

static int set_widths(void *target, const char *text, struct error *err)
{
	struct text_style *style = target;
	auto_free char *copy = xstrdup(text);
	int width;

	style->widths.count = 0;
	for (char *rest = copy; rest;) {
		if (!parse_int(strsep(&rest, ","), &width) || width < 0 || width > WIDEST_COLUMN)
			return error__set(err, "'%s' is not a list of column widths. Write them as in 0,20,30.", text);
		vec_push(&style->widths, width);
	}
	return 0;
}

const struct option width_option_table[] = {
	OPT_CALLBACK('w', "column-widths", REQUIRED, set_widths, "width,...", "set and clip columns; 0 is no limit"),
	OPT_END,
};

const char *percent_color(double percent)
{
	return percent >= RED_PERCENT ? COLOR_RED : percent > GREEN_PERCENT ? COLOR_GREEN : NULL;
}

void format_percent(double percent, int width, bool color, struct outbuf *out)
{
	color = color && percent_color(percent);
	if (color)
		outbuf__puts(out, percent_color(percent));
	outbuf__put_hundredths(out, percent, width - 1);
	outbuf__putc(out, '%');
	if (color)
		outbuf__puts(out, COLOR_RESET);
}

/* Upstream's letter for where the names come from. */
static char origin_letter(const struct dso *dso)
{
	if (!dso || dso->identity.kind == DSO_MEMORY)
		return '!';
	if (dso->identity.kind == DSO_JIT)
		return 'j';
	if (dso__is_kernel(dso))
		return dso->identity.kind == DSO_KSYMBOL || !dso->image ? 'k'
		       : dso->identity.kind == DSO_KERNEL               ? 'v'
		                                                        : 'K';
	if (dso->debug || !dso->image)
		return dso->debug ? 'D' : '!';
	return dso->options->buildid_dir && starts_with(dso->image->path, dso->options->buildid_dir) ? 'B' : 'd';
}

static void format_address(const struct location *location, struct outbuf *out)
{
	const u64 address = !location->symbol                          ? location__bare_address(location)
	                    : location->symbol->flags & SYMBOL_INLINED ? 0
	                                                               : location->symbol->start - location->dso->bias;

	outbuf__printf(out, "%-#18" PRIx64 " %c ", address, origin_letter(location->dso));
}

static void format_value(const struct columns *columns, u32 row, enum key_id key, struct outbuf *out)
{
	if (unlikely(columns->style->is_verbose)) {
		const struct location *location = table__location(columns->table, row);

		if (key == KEY_SYMBOL)
			format_address(location, out);
		if (key == KEY_DSO && location->dso) {
			outbuf__put_name(out, dso__long_name(location->dso));
			return;
		}
	}

	const size_t name_start = out->size + strlen("[.] ");

	table__format_value(columns->table, row, key, out);
	if (columns->style->short_names && keys[key].is_function)
		shorten_name(out, name_start);
}

static inline bool is_same_cell(const struct table *table, enum key_id key, u32 row, u32 other)
{
	if (key_is_context(key))
		return !keys[key].summary && table->rows.items[row].context == table->rows.items[other].context;
	if (!key_is_sum(key))
		return key != KEY_SYMBOL && table->rows.items[row].names == table->rows.items[other].names;
	for (u32 i = 0; i < table->options.series_count; i++) {
		if (keys[key].sum(table__sums(table, row, i)) != keys[key].sum(table__sums(table, other, i)))
			return false;
	}
	return true;
}

/* All bare addresses but zero are. */
static bool are_equally_wide(const struct table *table, enum key_id key, u32 row, u32 other)
{
	const struct row *a = &table->rows.items[row], *b = &table->rows.items[other];

	if (key != KEY_SYMBOL)
		return is_same_cell(table, key, row, other);
	return !a->is_named && !b->is_named && !a->offset == !b->offset;
}

struct width_search {
	const struct columns *columns;
	enum key_id key;
	size_t enough;
};

static size_t measure_rows(void *context, size_t first, size_t end)
{
	const struct width_search *search = context;
	const struct columns *columns = search->columns;
	const struct table *table = columns->table;
	const enum key_id key = search->key;
	auto_outbuf struct outbuf text = { 0 };
	size_t widest = 0;
	u32 previous = 0;

	for (size_t i = first; i < end && widest < search->enough; i++) {
		const u32 row = table__any_shown_row(table, i);

		if (key == KEY_SYMBOL && row + 72 < table->rows.count)
			table__prefetch_names(table, row + 72, row + 48, row + 24);
		if (widest && !columns->style->is_verbose && are_equally_wide(table, key, row, previous))
			continue;
		previous = row;
		text.size = 0;
		format_value(columns, row, key, &text);
		if (text.size > widest)
			widest = MAX(widest, text_width(text.data, text.size));
	}
	return MIN(widest, search->enough);
}

static int widest_text(const struct columns *columns, enum key_id key, int enough)
{
	const struct table *table = columns->table;

	return (int)parallel_max(table->profile->pool, table->shown.count, ROWS_PER_JOB, measure_rows,
	                         &(struct width_search){ columns, key, (size_t)enough });
}

static int natural_width(const struct columns *columns, const struct column *column, bool last)
{
	const struct table *table = columns->table;
	int width = keys[column->key].is_count ? NUMBER_WIDTH : PERCENT_WIDTH;

	if (!key_is_sum(column->key)) {
		width = widest_text(columns, column->key, last ? LONGEST_LAST_RULER : INT32_MAX);
		return MAX(width, (int)strlen(column->title));
	}
	for (u32 i = 0; column->key == KEY_PERIOD && i < table->options.series_count; i++) {
		int digits = 1;

		for (u64 total = table->totals[i].period; total; total /= 10)
			digits++;
		width = MAX(width, digits - (table->options.series_count == 1));
	}
	return width;
}

void columns__init(struct columns *columns, const struct table *table, const struct key_list *list,
                   const struct text_style *style)
{
	*columns = (struct columns){ .table = table, .style = style };
	for (int i = 0; i < list->count; i++) {
		if (key_is_sum(list->ids[i]) || key_list__has(&table->options.keys, list->ids[i]))
			columns->items[columns->count++].key = list->ids[i];
	}
	for (int i = 0; i < columns->count; i++) {
		struct column *column = &columns->items[i];

		column->title =
			column->key == (table->profile->options.mode == PROFILE_LATENCY ? KEY_LATENCY : KEY_OVERHEAD) &&
					table->options.children
				? "Self"
				: profile__key_title(table->profile, column->key);
		column->width = (size_t)i < style->widths.count ? style->widths.items[i] : 0;
		column->clipped = column->width;
		if (!column->width && !style->separator)
			column->width = natural_width(columns, column, i == columns->count - 1);
	}
}

void columns__format_gap(const struct columns *columns, bool first, struct outbuf *out)
{
	if (!columns->style->separator)
		outbuf__put(out, "  ", 2);
	else if (!first)
		outbuf__puts(out, columns->style->separator);
}

static int whole_width(const struct columns *columns, const struct column *column)
{
	return key_is_sum(column->key)
	               ? MAX(column->width * (int)columns->table->options.series_count, (int)strlen(column->title))
	               : column->width;
}

static void format_separated_header(const struct columns *columns, struct outbuf *out)
{
	outbuf__puts(out, "# ");
	for (int i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];
		const u32 cells = key_is_sum(column->key) ? columns->table->options.series_count : 1;

		for (u32 cell = 0; cell < cells; cell++) {
			columns__format_gap(columns, !i && !cell, out);
			outbuf__puts(out, column->title + strspn(column->title, " "));
		}
	}
	outbuf__putc(out, '\n');
}

void columns__format_titles(const struct columns *columns, const char *prefix, struct outbuf *out)
{
	for (int i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];
		const int width = whole_width(columns, column);

		outbuf__printf(out, "%s%*.*s", i ? "  " : prefix, key_is_sum(column->key) ? width : -width, width,
		               column->title);
	}
}

void columns__format_level_titles(const struct columns *columns, struct outbuf *out)
{
	const char *gap = "";

	for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
		if (!key_is_sum(column->key)) {
			outbuf__printf(out, "%s%s", gap, column->title + strspn(column->title, " "));
			gap = " / ";
		}
	}
}

const struct column *columns__find(const struct columns *columns, enum key_id key)
{
	for (int i = 0; i < columns->count; i++) {
		if (columns->items[i].key == key)
			return &columns->items[i];
	}
	return NULL;
}

void columns__format_header(const struct columns *columns, struct outbuf *out)
{
	if (columns->style->separator) {
		format_separated_header(columns, out);
		return;
	}
	columns__format_titles(columns, "# ", out);
	outbuf__putc(out, '\n');
	for (int i = 0; i < columns->count; i++) {
		outbuf__puts(out, i ? "  " : "# ");
		outbuf__fill(out, '.', whole_width(columns, &columns->items[i]));
	}
	outbuf__puts(out, "\n#\n");
}

int columns__cell_width(const struct columns *columns, const struct column *column)
{
	return columns->table->options.series_count > 1 ? column->width : whole_width(columns, column);
}

void columns__format_sums(const struct columns *columns, const struct column *column, const struct row_sums *sums,
                          struct outbuf *out)
{
	const struct table *table = columns->table;
	const char *separator = columns->style->separator;
	const u32 cells = table->options.series_count;
	const int width = separator ? 0 : columns__cell_width(columns, column);

	for (u32 i = 0; i < cells; i++) {
		const u64 value = keys[column->key].sum(&sums[i]);

		if (i && separator)
			outbuf__puts(out, separator);
		if (keys[column->key].is_count)
			outbuf__put_unsigned(out, value, width, ' ');
		else
			format_percent(table__percent(table, value, i), width, columns->style->color && !separator,
			               out);
	}
}

void columns__format_text(const struct columns *columns, const struct column *column, u32 row, bool last,
                          struct outbuf *out)
{
	const char *separator = columns->style->separator;
	const size_t start = out->size;

	format_value(columns, row, column->key, out);

	char *text = out->data + start;

	if (column->clipped)
		out->size = start + text_clip(text, out->size - start, (size_t)column->width);
	if (separator)
		csv__quote(out, start, separator);
	else if (!last)
		outbuf__fill(out, ' ', column->width - (s64)text_width(text, out->size - start));
}

void columns__format_next_row(const struct columns *columns, u32 row, struct last_row *last, struct outbuf *out)
{
	const size_t start = out->size;
	int same = 0;

	while (last->exists && same < columns->count &&
	       is_same_cell(columns->table, columns->items[same].key, row, last->row))
		same++;
	if (same) {
		const size_t size = last->cell_ends[same - 1];

		outbuf__reserve(out, size);
		outbuf__put(out, out->data + last->start, size);
	}
	for (int i = same; i < columns->count; i++) {
		const struct column *column = &columns->items[i];

		columns__format_gap(columns, !i, out);
		if (key_is_sum(column->key))
			columns__format_sums(columns, column, table__sums(columns->table, row, 0), out);
		else
			columns__format_text(columns, column, row, i == columns->count - 1, out);
		last->cell_ends[i] = out->size - start;
	}
	outbuf__putc(out, '\n');
	last->exists = true;
	last->row = row;
	last->start = start;
}

void columns__format_row(const struct columns *columns, u32 row, struct outbuf *out)
{
	columns__format_next_row(columns, row, &(struct last_row){ 0 }, out);
}
