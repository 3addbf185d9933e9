#include "util/cmd/lock/table.h"

#include "util/base/text.h"

#define USUAL_IDLE_ROWS 5

const char *lock_rows__keep(struct lock_rows *rows, struct outbuf *text)
{
	const char *kept = arena__strdup(&rows->texts, outbuf__string(text));

	text->size = 0;
	return kept;
}

const char *lock_rows__escape(struct lock_rows *rows, const char *name)
{
	auto_outbuf struct outbuf text = { 0 };

	outbuf__put_name(&text, name);
	return lock_rows__keep(rows, &text);
}

void lock_rows__rename(struct lock_rows *rows, u64 place, const char *name)
{
	if (place)
		rows->all.items[place - 1].name = lock_rows__escape(rows, name);
}

void lock_rows__free(struct lock_rows *rows)
{
	vec_free(&rows->all);
	arena__free(&rows->texts);
}

void put_wait_time(u64 ns, struct outbuf *out)
{
	static const struct {
		u64 ns;
		const char *name;
	} units[] = { { 3600 * NSEC_PER_SEC, "h " },
		      { 60 * NSEC_PER_SEC, "m " },
		      { NSEC_PER_SEC, "s " },
		      { NSEC_PER_MSEC, "ms" },
		      { NSEC_PER_USEC, "us" } };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (ns >= units[i].ns) {
			/* In single precision, halves round as upstream's do. */
			outbuf__printf(out, "%.2f %s", (double)((float)ns / (float)units[i].ns), units[i].name);
			return;
		}
	}
	outbuf__printf(out, "%" PRIu64 " ns", ns);
}

static void put_duration(const struct table_cell *cell, struct outbuf *out)
{
	put_wait_time(load_u64(cell->field), out);
}

static void put_text(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__puts(out, *(const char *const *)cell->field ?: "");
}

static void put_address(const struct table_cell *cell, struct outbuf *out)
{
	if (load_u64(cell->field))
		outbuf__put_hex(out, load_u64(cell->field), 16, '0');
	else if (!cell->table->style.separator)
		outbuf__putc(out, '-');
}

#define TABLE_ROW struct lock_row
static const struct table_column figures[] = {
	TABLE_COLUMN("acquired", acquired, PLAIN, " ", 10, ""),
	TABLE_COLUMN("contended", waits.count, PLAIN, " ", 10, ""),
	TABLE_COLUMN("wait_total", waits.sum, CUSTOM, " ", 12, "", .put = put_duration),
	TABLE_COLUMN("wait_max", waits.max, CUSTOM, " ", 12, "", .put = put_duration),
	TABLE_COLUMN("avg_wait", average, CUSTOM, " ", 12, "", .put = put_duration),
	TABLE_COLUMN("wait_min", waits.min, CUSTOM, " ", 12, "", .put = put_duration),
	{ 0 },
};

static const char *const figure_titles[] = {
	"acquired", "contended", "total wait", "max wait", "avg wait", "min wait"
};

#define BY_CODE (BIT(LOCKS_BY_CALLER) | BIT(LOCKS_BY_STACK))
#define BY_TASK (BIT(LOCKS_BY_THREAD) | BIT(LOCKS_BY_OWNER))
#define BY_FUTEX (BIT(LOCKS_BY_FUTEX) | BIT(LOCKS_BY_FUTEX_WITH_STACKS))

static const struct table_column subjects[] = {
	TABLE_COLUMN("type", type, LABEL, "   ", 10, "", BY_CODE | BY_FUTEX, put_text),
	TABLE_COLUMN("pid", id, PLAIN, "   ", 10, "", .only = BY_TASK | BY_FUTEX),
	TABLE_COLUMN("comm", name, LABEL, "   ", 0, "", BIT(LOCKS_BY_THREAD), put_text),
	TABLE_COLUMN("owner", name, LABEL, "   ", 0, "", BIT(LOCKS_BY_OWNER), put_text),
	TABLE_COLUMN("cgroup", name, LABEL, "   ", 0, "", BIT(LOCKS_BY_CGROUP), put_text),
	TABLE_COLUMN("address", address, LABEL, "   ", 16, "", BIT(LOCKS_BY_ADDRESS) | BY_FUTEX, put_address),
	TABLE_COLUMN("symbol", name, LABEL, "   ", 0, "", BIT(LOCKS_BY_ADDRESS) | BY_FUTEX, put_text),
	TABLE_COLUMN("type", type, LABEL, " (", 0, ")", BIT(LOCKS_BY_ADDRESS), put_text),
	TABLE_COLUMN("caller", name, LABEL, "   ", 0, "", BY_CODE, put_text),
	TABLE_COLUMN("stacktrace", stacks, LABEL, "", 0, "", BIT(LOCKS_BY_STACK), put_text),
	TABLE_COLUMN("waiter", waiter, LABEL, NULL, 0, NULL, BIT(LOCKS_BY_FUTEX_WITH_STACKS), put_text),
	TABLE_COLUMN("releaser", releaser, LABEL, NULL, 0, NULL, BIT(LOCKS_BY_FUTEX_WITH_STACKS), put_text),
};

static const struct table_column *figures_of(const struct lock_table *table)
{
	return table->is_report ? figures : figures + 1;
}

static const char *usual_key(const struct lock_table *table)
{
	return table->is_report ? "acquired" : "wait_total";
}

int lock_table__check(const struct lock_table *table, struct error *err)
{
	if (!table_columns__check_keys(figures_of(table), table->fields, err))
		return table_columns__check_keys(figures_of(table), table->style.sort, err);
	error__format(err, 0, "cannot show '%s'. The fields are:", table->fields);
	table_columns__append_names(figures_of(table), err);
	return -1;
}

typedef VEC(struct table_column) column_vec;

/* The figures that were asked for or are sorted by, and what a row is about. Each is named by its title. */
static column_vec choose_columns(const struct lock_table *options, enum lock_grouping grouping)
{
	const char *usual = options->is_report ? "acquired,contended,avg_wait,wait_total,wait_max,wait_min"
	                                       : "contended,wait_total,wait_max,avg_wait";
	auto_strings string_vec names = { 0 };
	column_vec columns = { 0 };
	u64 chosen = 0;

	if (options->is_report)
		vec_push(&columns,
		         (struct table_column)TABLE_COLUMN("Name", name, LABEL, "", 20, " ", .put = put_text));
	split_list(&names, options->fields ?: usual, ", ");
	split_list(&names, options->style.sort ?: usual_key(options), ", ");
	vec_for_each(name, &names) {
		const size_t index = (size_t)(table_columns__find(figures, *name) - figures);

		if (chosen & BIT(index))
			continue;
		vec_push(&columns, figures[index]);
		vec_last(&columns)->name = figure_titles[index];
		vec_last(&columns)->before = chosen && !options->is_report ? " " : "";
		vec_last(&columns)->after = options->is_report ? " " : "";
		chosen |= BIT(index);
	}
	for (size_t i = 0; i < ARRAY_SIZE(subjects) && !options->is_report; i++) {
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
		if (column->before && column->offset != offsetof(struct lock_row, stacks) && *column->after != ')')
			outbuf__printf(out, "%s%*s%s", column->before, column->width, column->name, column->after);
	}
	outbuf__puts(out, "\n\n");
}

/* Returns the number of such rows. */
static size_t put_rows(const struct text_table *table, const struct lock_rows *rows, bool idle, size_t most,
                       struct outbuf *out)
{
	size_t count = 0;

	vec_for_each(row, &rows->all) {
		if (row->is_idle != idle || ++count > most)
			continue;
		text_table__put_row(table, row, out);
		if (rows->grouping == LOCKS_BY_FUTEX_WITH_STACKS && !table->style.separator)
			outbuf__puts(out, row->stacks);
	}
	return count;
}

static void put_idle_rows(const struct text_table *table, const struct lock_table *options,
                          const struct lock_rows *rows, bool has_locks, struct outbuf *out)
{
	const size_t most = (size_t)options->entries ?: options->style.separator ? SIZE_MAX : USUAL_IDLE_ROWS;
	auto_outbuf struct outbuf text = { 0 };
	const size_t count = put_rows(table, rows, true, most, &text);
	const bool explains = !options->no_heading && !options->style.separator;

	if (explains && !has_locks)
		outbuf__puts(out, "No thread waited for a lock.\n");
	if (explains && count)
		outbuf__printf(out, "%sIdle threads, which waited for work or for each other:\n\n",
		               ends_with(outbuf__string(out), "\n\n") ? "" : "\n");
	outbuf__put(out, text.data, text.size);
	if (explains && count > most)
		outbuf__printf(out, "... and %zu more, which -E shows.\n", count - most);
}

void lock_table__format(const struct lock_table *options, struct lock_rows *rows, struct outbuf *out)
{
	struct text_table table = { .columns = figures,
		                    .style = options->style,
		                    .order = usual_key(options),
		                    .break_tie = by_index,
		                    .parts = BIT(rows->grouping),
		                    .spaced = true };
	auto_vec column_vec columns = choose_columns(options, rows->grouping);

	vec_keep_if(row, &rows->all, row->waits.count || (options->is_report && row->acquired));
	vec_for_each(row, &rows->all) {
		row->index = (size_t)(row - rows->all.items);
		row->average = row->waits.count ? row->waits.sum / row->waits.count : 0;
	}
	text_table__sort(&table, &rows->all);
	table.columns = columns.items;
	if (!options->no_heading)
		put_heading(&table, out);

	const size_t count = put_rows(&table, rows, false, (size_t)options->entries ?: SIZE_MAX, out);

	if (BIT(rows->grouping) & BY_FUTEX)
		put_idle_rows(&table, options, rows, count, out);
}
