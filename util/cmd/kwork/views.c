#include "util/cmd/kwork/views.h"

#include "util/base/statistics.h"

#define NAME_WIDTH 30
#define RULE_LENGTH 128

struct work_row {
	struct work work;
	u64 count, total, max, max_start, max_end;
	double mean;
};

static void put_cpu(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__put_unsigned(out, load_u32(cell->field), 4, '0');
}

#define TABLE_ROW struct work_row
static const struct table_column columns[] = {
	TABLE_COLUMN("name", work.label, PLAIN, "  ", -NAME_WIDTH, ""),
	TABLE_COLUMN("cpu", work.cpu, CUSTOM, " | ", 0, "", .put = put_cpu),
	TABLE_COLUMN("runtime", total, MILLISECONDS, " | ", 10, " ms", .only = BIT(VIEW_RUN_TIMES)),
	TABLE_COLUMN("avg", mean, MILLISECONDS, " | ", 10, " ms", .only = BIT(VIEW_DELAYS)),
	TABLE_COLUMN("count", count, PLAIN, " | ", 9, ""),
	TABLE_COLUMN("max", max, MILLISECONDS, " | ", 10, " ms"),
	TABLE_COLUMN("max_start", max_start, SECONDS, " | ", 10, " s"),
	TABLE_COLUMN("max_end", max_end, SECONDS, " | ", 10, " s |"),
	{ 0 },
};

int work_view__check(const struct work_view *view, struct error *err)
{
	return table_columns__check_keys(columns, view->style.sort, err);
}

static void put_heading_of_runs(struct work_view *view, struct outbuf *out)
{
	static const char *const lines[][6] = {
		{ "Runtime start", "Runtime end", "Cpu", "Kwork name", "Runtime", "Delaytime" },
		{ "", "", "", "(TYPE)NAME:NUM", "(msec)", "(msec)" },
	};
	static const int widths[] = { 17, 17, 6, NAME_WIDTH, 10, 10 };

	for (size_t line = 0; line <= ARRAY_SIZE(lines); line++) {
		for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
			outbuf__puts(out, i ? "  " : " ");
			if (line < ARRAY_SIZE(lines))
				outbuf__put_name_padded(out, lines[line][i], -widths[i]);
			else
				outbuf__fill(out, '-', widths[i]);
		}
		outbuf__putc(out, '\n');
	}
	view->has_heading = true;
}

static void put_run(const struct work_run *run, struct outbuf *out)
{
	outbuf__put_time(out, run->entered_at, 11, false);
	outbuf__put_time(out, run->left_at, 12, false);
	outbuf__puts(out, "  [");
	outbuf__put_unsigned(out, run->work->cpu, 4, '0');
	outbuf__puts(out, "]  ");
	outbuf__put_name_padded(out, run->work->label, -NAME_WIDTH);
	outbuf__printf(out, "  %10.3f ", (double)(run->left_at - run->entered_at) / NSEC_PER_MSEC);
	if (run->raised_at && run->raised_at <= run->entered_at)
		outbuf__printf(out, " %10.3f ", (double)(run->entered_at - run->raised_at) / NSEC_PER_MSEC);
	else
		outbuf__fill(out, ' ', 12);
	outbuf__fill(out, ' ', run->callers.size ? 1 : 0);
	outbuf__put(out, run->callers.data, run->callers.size);
	outbuf__putc(out, '\n');
}

void work_view__see(void *context, const struct work_run *run, struct outbuf *out)
{
	struct work_view *view = context;
	const u64 start = view->kind == VIEW_DELAYS ? run->raised_at : run->entered_at;
	const u64 end = view->kind == VIEW_DELAYS ? run->entered_at : run->left_at;

	if (view->kind == VIEW_EACH_RUN) {
		if (unlikely(!view->has_heading))
			put_heading_of_runs(view, out);
		put_run(run, out);
		return;
	}
	if (!start || start > end)
		return;

	struct work_row *row = vec_item_for(&view->rows, run->work->index);

	if (!row->count++ || end - start > row->max) {
		row->work = *run->work;
		row->max = end - start;
		row->max_start = start;
		row->max_end = end;
	}
	row->total += end - start;
}

static int by_identity(const void *left, const void *right)
{
	const struct work *a = &((const struct work_row *)left)->work, *b = &((const struct work_row *)right)->work;

	return COMPARE(a->class, b->class) ?: COMPARE(b->cpu, a->cpu) ?: COMPARE(b->id, a->id) ?: COMPARE(a->index, b->index);
}

static void put_summary(const struct work_view *view, const struct work_tracker *tracker, struct outbuf *out)
{
	const u64 span = tracker->last_time - tracker->first_time;
	u64 count = 0, total = 0;

	vec_for_each(row, &view->rows) {
		count += row->count;
		total += row->total;
	}
	outbuf__printf(out, "  Total count            : %9" PRIu64 "\n", count);
	outbuf__printf(out, "  Total runtime   (msec) : %9.3f (%.3f%% load average)\n", (double)total / NSEC_PER_MSEC,
	               percent_of(total, span));
	outbuf__printf(out, "  Total time span (msec) : %9.3f\n", (double)span / NSEC_PER_MSEC);
	text_table__put_rule(out, 1, RULE_LENGTH);
}

static void put_table(const struct work_view *view, const struct text_table *table, const struct work_tracker *tracker,
                      struct outbuf *out)
{
	const bool delays = view->kind == VIEW_DELAYS;
	const char *what = delays ? "delay" : "runtime";
	const u64 entries = tracker->lone_entries, exits = tracker->lone_exits;

	outbuf__printf(out, "\n  %-*s | Cpu  | %-13s | Count     | Max %-9s | Max %s %-*s | Max %s %-*s |\n",
	               NAME_WIDTH, "Kwork Name", delays ? "Avg delay" : "Total Runtime", what, what, delays ? 9 : 7,
	               "start", what, delays ? 9 : 7, "end");
	text_table__put_rule(out, 1, RULE_LENGTH);
	vec_for_each(row, &view->rows)
		text_table__put_row(table, row, out);
	text_table__put_rule(out, 1, RULE_LENGTH);
	if (view->with_summary)
		put_summary(view, tracker, out);
	if (entries || exits)
		outbuf__printf(out,
		               "  INFO: %.3f%% skipped events (%" PRIu64 " including %" PRIu64 " entry, %" PRIu64
		               " exit)\n",
		               percent_of(entries + exits, tracker->events), entries + exits, entries, exits);
	outbuf__putc(out, '\n');
}

void work_view__finish(struct work_view *view, const struct work_tracker *tracker, struct outbuf *out)
{
	const struct text_table table = { .columns = columns,
		                          .style = view->style,
		                          .order = view->kind == VIEW_DELAYS ? "avg,max,count" : "runtime,max,count",
		                          .break_tie = by_identity,
		                          .parts = BIT(view->kind) };

	vec_keep_if(row, &view->rows, row->count);
	vec_for_each(row, &view->rows)
		row->mean = (double)row->total / (double)row->count;
	text_table__sort(&table, &view->rows);
	if (view->style.separator)
		text_table__put_csv(&table, view->rows.items, view->rows.count, sizeof(TABLE_ROW), out);
	else if (view->kind != VIEW_EACH_RUN)
		put_table(view, &table, tracker, out);
	else if (!view->has_heading)
		put_heading_of_runs(view, out);
}

void work_view__free(struct work_view *view)
{
	vec_free(&view->rows);
}
