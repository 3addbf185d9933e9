#include "util/cmd/lock/table.h"

#include "util/base/text.h"
#include "util/cmd/lock/contention.h"

#define USUAL_FIELDS "contended,wait_total,wait_max,avg_wait"
#define USUAL_KEY "wait_total"

struct lock_row {
	struct contention_row of;
	size_t index;
	u64 average;
};

static void put_duration(const struct table_cell *cell, struct outbuf *out)
{
	static const struct {
		u64 ns;
		const char *name;
	} units[] = { { 3600 * NSEC_PER_SEC, "h " },
		      { 60 * NSEC_PER_SEC, "m " },
		      { NSEC_PER_SEC, "s " },
		      { NSEC_PER_MSEC, "ms" },
		      { NSEC_PER_USEC, "us" } };
	const u64 ns = load_u64(cell->field);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (ns >= units[i].ns) {
			outbuf__printf(out, "%.2f %s", (double)ns / (double)units[i].ns, units[i].name);
			return;
		}
	}
	outbuf__printf(out, "%" PRIu64 " ns", ns);
}

static void put_entry(const struct stack_entry *entry, struct outbuf *out)
{
	if (!entry->frame) {
		outbuf__puts(out, "Unknown");
	} else if (entry->frame->symbol) {
		outbuf__put_name(out, symbol__name(entry->frame->symbol));
		outbuf__printf(out, "+0x%x", entry->frame->symbol_offset);
	} else {
		outbuf__printf(out, "0x%" PRIx64, entry->ip);
	}
}

static void put_place(const struct table_cell *cell, struct outbuf *out)
{
	put_entry(cell->field, out);
}

static void put_stack(const struct table_cell *cell, struct outbuf *out)
{
	const struct contention_row *of = cell->row;

	for (u32 i = 0; i < of->depth; i++) {
		if (cell->table->style.separator)
			outbuf__printf(out, "%s0x%" PRIx64 " ", i ? ": " : "", of->stack[i].ip);
		else
			outbuf__printf(out, "\n\t\t\t0x%" PRIx64 "  ", of->stack[i].ip);
		put_entry(&of->stack[i], out);
	}
}

static void put_address(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__put_hex(out, load_u64(cell->field), 16, '0');
}

static void put_symbol(const struct table_cell *cell, struct outbuf *out)
{
	const struct symbol *symbol = ((const struct stack_entry *)cell->field)->frame->symbol;

	outbuf__put_name(out, symbol ? symbol__name(symbol) : "");
}

static void put_type(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__puts(out, lock_type__name(load_u32(cell->field)));
}

#define TABLE_ROW struct lock_row
static const struct table_column figures[] = {
	TABLE_COLUMN("contended", of.waits.count, PLAIN, " ", 10, ""),
	TABLE_COLUMN("wait_total", of.waits.sum, CUSTOM, " ", 12, "", .put = put_duration),
	TABLE_COLUMN("wait_max", of.waits.max, CUSTOM, " ", 12, "", .put = put_duration),
	TABLE_COLUMN("avg_wait", average, CUSTOM, " ", 12, "", .put = put_duration),
	TABLE_COLUMN("wait_min", of.waits.min, CUSTOM, " ", 12, "", .put = put_duration),
	{ 0 },
};

static const char *const figure_titles[] = { "contended", "total wait", "max wait", "avg wait", "min wait" };

#define BY_CODE (BIT(CONTENTION_BY_CALLER) | BIT(CONTENTION_BY_STACK))

static const struct table_column subjects[] = {
	TABLE_COLUMN("pid", of.tid, PLAIN, "   ", 10, "", .only = BIT(CONTENTION_BY_THREAD)),
	TABLE_COLUMN("comm", of.comm, PLAIN, "   ", 0, "", .only = BIT(CONTENTION_BY_THREAD)),
	TABLE_COLUMN("address", of.lock.ip, LABEL, "   ", 16, "", BIT(CONTENTION_BY_LOCK), put_address),
	TABLE_COLUMN("symbol", of.lock.ip, LABEL, "   ", 0, "", BIT(CONTENTION_BY_LOCK), put_symbol),
	TABLE_COLUMN("type", of.type, LABEL, " (", 0, ")", BIT(CONTENTION_BY_LOCK), put_type),
	TABLE_COLUMN("type", of.type, LABEL, "   ", 10, "", BY_CODE, put_type),
	TABLE_COLUMN("caller", of.caller.ip, LABEL, "   ", 0, "", BY_CODE, put_place),
	TABLE_COLUMN("stacktrace", of.depth, LABEL, "", 0, "", BIT(CONTENTION_BY_STACK), put_stack),
};

int lock_table__check(const struct lock_table *table, struct error *err)
{
	if (!table_columns__check_keys(figures, table->fields, err))
		return table_columns__check_keys(figures, table->style.sort, err);
	error__format(err, 0, "cannot show '%s'. The fields are:", table->fields);
	table_columns__append_names(figures, err);
	return -1;
}

typedef VEC(struct table_column) column_vec;

/* The figures that were asked for or are sorted by, then what a row is about. Each is named by its title. */
static column_vec choose_columns(const struct lock_table *options, enum contention_grouping grouping)
{
	auto_strings string_vec names = { 0 };
	column_vec columns = { 0 };
	u64 chosen = 0;

	split_list(&names, options->fields ?: USUAL_FIELDS, ", ");
	split_list(&names, options->style.sort ?: USUAL_KEY, ", ");
	vec_for_each(name, &names) {
		const size_t index = (size_t)(table_columns__find(figures, *name) - figures);

		if (chosen & BIT(index))
			continue;
		vec_push(&columns, figures[index]);
		vec_last(&columns)->name = figure_titles[index];
		vec_last(&columns)->before = chosen ? " " : "";
		chosen |= BIT(index);
	}
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		if (subjects[i].only & BIT(grouping))
			vec_push(&columns, subjects[i]);
	}
	vec_push(&columns, (struct table_column){ 0 });
	return columns;
}

static int by_index(const void *a, const void *b)
{
	return COMPARE(((const struct lock_row *)a)->index, ((const struct lock_row *)b)->index);
}

static void put_heading(const struct text_table *table, struct outbuf *out)
{
	if (table->style.separator) {
		outbuf__puts(out, "# output: ");
		text_table__put_csv(table, NULL, 0, 0, out);
		return;
	}
	/* Stacks, and types in brackets, have no title. */
	for (const struct table_column *column = table->columns; column->name; column++) {
		if (column->put != put_stack && !*column->after)
			outbuf__printf(out, "%s%*s", column->before, column->width, column->name);
	}
	outbuf__puts(out, "\n\n");
}

void lock_table__format(const struct lock_table *options, const struct contention *contention, struct outbuf *out)
{
	const enum contention_grouping grouping = contention->options->grouping;
	struct text_table table = { .columns = figures,
		                    .style = options->style,
		                    .order = USUAL_KEY,
		                    .break_tie = by_index,
		                    .parts = BIT(grouping),
		                    .spaced = true };
	auto_vec column_vec columns = choose_columns(options, grouping);
	auto_vec VEC(struct lock_row) rows = { 0 };

	vec_for_each(row, &contention->rows) {
		if (row->waits.count)
			vec_push(&rows, (struct lock_row){ *row, rows.count, row->waits.sum / row->waits.count });
	}
	text_table__sort(&table, &rows);
	table.columns = columns.items;
	if (!options->no_heading)
		put_heading(&table, out);
	for (size_t i = 0; i < rows.count && (!options->entries || i < (size_t)options->entries); i++)
		text_table__put_row(&table, &rows.items[i], out);
}
