#include "util/cmd/lock/table.h"

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/cmd/lock/types.h"

#define USUAL_FIELDS "contended,wait_total,wait_max,avg_wait"
#define TIME_WIDTH 12
#define NUMBER_WIDTH 10
#define ADDRESS_WIDTH 16

static const struct {
	const char *name, *heading;
} figures[LOCK_FIGURE_COUNT] = {
	[LOCK_CONTENDED] = { "contended", "contended" }, [LOCK_WAIT_TOTAL] = { "wait_total", "total wait" },
	[LOCK_WAIT_MAX] = { "wait_max", "max wait" },    [LOCK_WAIT_AVERAGE] = { "avg_wait", "avg wait" },
	[LOCK_WAIT_MIN] = { "wait_min", "min wait" },
};

static int find_figure(const char *name, enum lock_figure *figure, struct error *err)
{
	for (*figure = 0; *figure < LOCK_FIGURE_COUNT; ++*figure) {
		if (!strcmp(figures[*figure].name, name))
			return 0;
	}
	return error__set(err, "'%s' is not a field. Use " USUAL_FIELDS " or wait_min.", name);
}

static void add_column(struct lock_table *table, enum lock_figure figure)
{
	for (int i = 0; i < table->column_count; i++) {
		if (table->columns[i] == figure)
			return;
	}
	table->columns[table->column_count++] = figure;
}

int lock_table__choose_columns(struct lock_table *table, const char *key, const char *fields, struct error *err)
{
	int result = find_figure(key ? key : figures[LOCK_WAIT_TOTAL].name, &table->key, err);
	string_vec names = { 0 };
	enum lock_figure figure;

	split_list(&names, fields ? fields : USUAL_FIELDS, ",");
	for (size_t i = 0; !result && i < names.count; i++) {
		result = find_figure(names.items[i], &figure, err);
		if (!result)
			add_column(table, figure);
	}
	if (!result)
		add_column(table, table->key);
	string_vec__free(&names);
	return result;
}

static u64 figure_of(const struct contention_row *row, enum lock_figure figure)
{
	const u64 values[] = { [LOCK_CONTENDED] = row->count,
		               [LOCK_WAIT_TOTAL] = row->total_ns,
		               [LOCK_WAIT_MAX] = row->max_ns,
		               [LOCK_WAIT_AVERAGE] = row->total_ns / row->count,
		               [LOCK_WAIT_MIN] = row->min_ns };

	return values[figure];
}

static void put_duration(u64 ns, struct outbuf *out)
{
	static const struct {
		u64 ns;
		const char *name;
	} units[] = { { 3600 * NSEC_PER_SEC, "h " },
		      { 60 * NSEC_PER_SEC, "m " },
		      { NSEC_PER_SEC, "s " },
		      { NSEC_PER_MSEC, "ms" },
		      { NSEC_PER_USEC, "us" } };
	const int width = TIME_WIDTH - (int)strlen(" ns");

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (ns >= units[i].ns) {
			outbuf__printf(out, "%*.2f %s", width, (double)ns / (double)units[i].ns, units[i].name);
			return;
		}
	}
	outbuf__printf(out, "%*" PRIu64 " ns", width, ns);
}

static void put_separator(const struct lock_table *table, const char *in_columns, struct outbuf *out)
{
	outbuf__printf(out, "%s%s", table->separator ? table->separator : in_columns, table->separator ? " " : "");
}

/* Right-aligned in columns. Between separators, a name that holds one would shift the fields after it. */
static void put_cell(const struct lock_table *table, const char *text, int width, struct outbuf *out)
{
	auto_free char *name = xstrdup(text);

	for (char *at = name; table->separator && (at = strstr(at, table->separator)); at++)
		*at = *at == '.' ? '_' : '.';
	outbuf__put_name_padded(out, name, table->separator ? 0 : width);
}

static char *place_name(struct stack_entry entry)
{
	const struct frame *frame = entry.frame;

	if (!frame)
		return xstrdup("Unknown");
	return frame->symbol ? xasprintf("%s+0x%x", symbol__name(frame->symbol), frame->symbol_offset)
	                     : xasprintf("0x%" PRIx64, entry.ip);
}

/* The two cells after the figures. */
static void put_subject(const struct lock_table *table, enum contention_grouping grouping, const char *first,
                        const char *second, struct outbuf *out)
{
	put_separator(table, "   ", out);
	put_cell(table, first, grouping == CONTENTION_BY_LOCK ? ADDRESS_WIDTH : NUMBER_WIDTH, out);
	put_separator(table, "   ", out);
	put_cell(table, second, 0, out);
}

static void format_heading(const struct lock_table *table, enum contention_grouping grouping, struct outbuf *out)
{
	const bool by_thread = grouping == CONTENTION_BY_THREAD, by_lock = grouping == CONTENTION_BY_LOCK;

	outbuf__puts(out, table->separator ? "# output: " : "");
	for (int i = 0; i < table->column_count; i++) {
		if (i)
			put_separator(table, " ", out);
		put_cell(table, figures[table->columns[i]].heading,
		         table->columns[i] == LOCK_CONTENDED ? NUMBER_WIDTH : TIME_WIDTH, out);
	}
	put_subject(table, grouping,
	            by_thread ? "pid"
	            : by_lock ? "address"
	                      : "type",
	            by_thread ? "comm"
	            : by_lock ? "symbol"
	                      : "caller",
	            out);
	if (table->separator && (by_lock || grouping == CONTENTION_BY_STACK))
		outbuf__printf(out, "%s %s", table->separator, by_lock ? "type" : "stacktrace");
	outbuf__puts(out, table->separator ? "\n" : "\n\n");
}

static void format_stack(const struct lock_table *table, const struct contention_row *row, struct outbuf *out)
{
	if (table->separator)
		put_separator(table, "", out);
	for (u32 i = 0; i < row->depth; i++) {
		auto_free char *name = place_name(row->stack[i]);

		if (table->separator)
			outbuf__printf(out, "%s0x%" PRIx64 " ", i ? ": " : "", row->stack[i].ip);
		else
			outbuf__printf(out, "\n\t\t\t0x%" PRIx64 "  ", row->stack[i].ip);
		put_cell(table, name, 0, out);
	}
}

static void format_subject(const struct lock_table *table, enum contention_grouping grouping,
                           const struct contention_row *row, struct outbuf *out)
{
	const char *type = lock_type__name(row->type);
	auto_free char *text = NULL;

	if (grouping == CONTENTION_BY_THREAD) {
		text = xasprintf("%d", row->tid);
		put_subject(table, grouping, text, row->comm, out);
	} else if (grouping == CONTENTION_BY_LOCK) {
		const struct symbol *symbol = row->lock.frame->symbol;

		text = xasprintf("%016" PRIx64, row->lock.ip);
		put_subject(table, grouping, text, symbol ? symbol__name(symbol) : "", out);
		put_separator(table, " (", out);
		outbuf__printf(out, "%s%s", type, table->separator ? "" : ")");
	} else {
		text = place_name(row->caller);
		put_subject(table, grouping, type, text, out);
	}
	if (grouping == CONTENTION_BY_STACK)
		format_stack(table, row, out);
}

static void format_row(const struct lock_table *table, enum contention_grouping grouping,
                       const struct contention_row *row, struct outbuf *out)
{
	for (int i = 0; i < table->column_count; i++) {
		const u64 value = figure_of(row, table->columns[i]);

		if (i)
			put_separator(table, " ", out);
		if (table->separator || table->columns[i] == LOCK_CONTENDED)
			outbuf__put_unsigned(out, value, table->separator ? 0 : NUMBER_WIDTH, ' ');
		else
			put_duration(value, out);
	}
	format_subject(table, grouping, row, out);
	outbuf__putc(out, '\n');
}

void lock_table__format(const struct lock_table *table, const struct contention *contention, struct outbuf *out)
{
	const enum contention_grouping grouping = contention->options->grouping;
	keyed_vec order = { 0 };

	for (size_t i = 0; i < contention->rows.count; i++) {
		if (contention->rows.items[i].count)
			vec_push(&order, (struct keyed){ ~figure_of(&contention->rows.items[i], table->key), i });
	}
	sort_keyed(order.items, order.count);
	if (!table->no_heading)
		format_heading(table, grouping, out);
	for (size_t i = 0; i < order.count && (!table->entries || i < (size_t)table->entries); i++)
		format_row(table, grouping, &contention->rows.items[order.items[i].value], out);
	vec_free(&order);
}
