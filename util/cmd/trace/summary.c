#include "util/cmd/trace/summary.h"

#include "util/base/statistics.h"
#include "util/cmd/trace/constants.h"
#include "util/cmd/trace/decoders.h"
#include "util/cmd/trace/lines.h"

struct call_totals {
	const struct syscall *syscall;
	u64 number, calls, errors;
	struct accumulator times; /* of the calls whose entry was seen */
	u64_vec by_errno;
};

struct call_row {
	struct call_totals totals;
	const char *comm, *name;
	s32 tid;
	double mean, stddev;
};

void call_totals__add(struct traced_thread *thread, const struct call *call, s64 result, u64 duration)
{
	union hashmap_value *slot = hashmap__slot(&thread->totals, (uintptr_t)call->syscall, call->number);

	if (unlikely(!slot->pointer))
		slot->pointer = xmemdup(&(struct call_totals){ .syscall = call->syscall, .number = call->number },
		                        sizeof(struct call_totals));

	struct call_totals *totals = slot->pointer;

	totals->calls++;
	if (is_error(result)) {
		totals->errors++;
		(*vec_item_for(&totals->by_errno, -result))++;
	}
	if (duration != UNKNOWN_TIME)
		accumulator__add(&totals->times, duration);
}

void call_totals__free(struct traced_thread *thread)
{
	hashmap_for_each(entry, &thread->totals) {
		struct call_totals *totals = entry->value.pointer;

		vec_free(&totals->by_errno);
		free(totals);
	}
	hashmap__free(&thread->totals);
}

static void put_errnos(const struct table_cell *cell, struct outbuf *out)
{
	const u64_vec *counts = &((const struct call_row *)cell->row)->totals.by_errno;
	const size_t start = out->size;

	for (int code = 0; code < (int)counts->count; code++) {
		if (!counts->items[code])
			continue;
		outbuf__puts(out, !cell->table->style.separator ? "\n\t\t\t\t" : out->size > start ? " " : "");
		if (errno_name(code))
			outbuf__puts(out, errno_name(code));
		else
			outbuf__put_signed(out, code, 0);
		outbuf__printf(out, ":%s%" PRIu64, cell->table->style.separator ? "" : " ", counts->items[code]);
	}
}

#define ERRNOS 1
#define TABLE_ROW struct call_row
const struct table_column call_columns[] = {
	CSV_COLUMN("comm", comm),
	CSV_COLUMN("tid", tid),
	TABLE_COLUMN("syscall", name, PLAIN, "   ", -15, ""),
	TABLE_COLUMN("calls", totals.calls, PLAIN, " ", 8, ""),
	TABLE_COLUMN("errors", totals.errors, PLAIN, " ", 6, ""),
	TABLE_COLUMN("total", totals.times.sum, MILLISECONDS, " ", 9, ""),
	TABLE_COLUMN("min", totals.times.min, MILLISECONDS, " ", 9, ""),
	TABLE_COLUMN("avg", mean, MILLISECONDS, " ", 9, ""),
	TABLE_COLUMN("max", totals.times.max, MILLISECONDS, " ", 9, ""),
	TABLE_COLUMN("stddev", stddev, PLAIN, " ", 9, "%"),
	TABLE_COLUMN("errnos", totals.errors, LABEL, "", 0, "", ERRNOS, put_errnos),
	{ 0 },
};

typedef VEC(struct call_row) call_rows;

static int by_number(const void *left, const void *right)
{
	const struct call_row *a = left, *b = right;

	return COMPARE(a->tid, b->tid) ?: strcmp(a->comm, b->comm) ?: COMPARE(a->totals.number, b->totals.number);
}

static void add_rows(call_rows *rows, const struct traced_thread *thread, struct arena *names)
{
	auto_outbuf struct outbuf name = { 0 };

	hashmap_for_each(entry, &thread->totals) {
		const struct call_totals *totals = entry->value.pointer;

		name.size = 0;
		syscall__put_name(totals->syscall, totals->number, &name);
		vec_push(rows, (struct call_row){ *totals, thread->comm, arena__strndup(names, name.data, name.size),
		                                  thread->tid, accumulator__mean(&totals->times),
		                                  accumulator__error_percent(&totals->times) });
	}
}

static void sort_and_cut(const struct text_table *table, call_rows *rows)
{
	const struct trace_options *options = table->context;

	text_table__sort(table, rows);
	rows->count = MIN(rows->count, (size_t)options->most_summary_rows ?: SIZE_MAX);
}

static void put_thread(const struct text_table *table, const struct traced_thread *thread, call_rows *rows,
                       u64 all_events, struct outbuf *out)
{
	const struct trace_options *options = table->context;

	outbuf__put_name_between(out, options->summary_mode == SUMMARY_BY_CGROUP ? " cgroup " : " ", thread->comm, "");
	if (options->summary_mode == SUMMARY_BY_THREAD)
		outbuf__printf(out, " (%d)", thread->tid);
	outbuf__printf(out, ", %" PRIu64 " events", thread->events);
	if (options->summary_mode != SUMMARY_TOTAL)
		outbuf__printf(out, ", %.1f%%", percent_of(thread->events, all_events));
	if (thread->major_faults)
		outbuf__printf(out, ", %" PRIu64 " majfaults", thread->major_faults);
	if (thread->minor_faults)
		outbuf__printf(out, ", %" PRIu64 " minfaults", thread->minor_faults);
	if (options->run_times)
		outbuf__printf(out, ", %.3f msec", (double)thread->run_time / NSEC_PER_MSEC);
	outbuf__puts(out, "\n\n");
	if (!rows->count)
		return;
	sort_and_cut(table, rows);
	outbuf__puts(out, "   syscall            calls  errors  total       min       avg       max       stddev\n"
	                  "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
	                  "   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
	vec_for_each(row, rows)
		text_table__put_row(table, row, out);
	outbuf__puts(out, "\n\n");
	rows->count = 0;
}

/* The busiest comes last, where a terminal leaves it in view. */
static int compare_threads(const void *a, const void *b)
{
	const struct traced_thread *left = *(const struct traced_thread *const *)a,
				   *right = *(const struct traced_thread *const *)b;

	return left->events != right->events ? COMPARE(left->events, right->events) : COMPARE(left->tid, right->tid);
}

void call_totals__put(const struct traced_threads *threads, const struct trace_options *options, struct outbuf *out)
{
	const struct table_style style = options->summary_style;
	const struct text_table table = { .columns = call_columns,
		                          .style = style,
		                          .order = "total",
		                          .break_tie = by_number,
		                          .parts = options->errno_summary ? ERRNOS : 0,
		                          .context = options };
	auto_arena struct arena names = { 0 };
	auto_vec call_rows rows = { 0 };
	auto_vec VEC(const struct traced_thread *) all = { 0 };
	u64 all_events = 0;

	hashmap_for_each(entry, &threads->by_tid)
		vec_push(&all, entry->value.pointer);
	vec_for_each(thread, &threads->ended)
		vec_push(&all, *thread);
	vec_sort(&all, compare_threads);
	vec_for_each(thread, &all)
		all_events += (*thread)->events;
	outbuf__puts(out, style.separator ? "" : "\n Summary of events:\n\n");
	vec_for_each(thread, &all) {
		if (!(*thread)->events)
			continue;
		add_rows(&rows, *thread, &names);
		if (!style.separator)
			put_thread(&table, *thread, &rows, all_events, out);
	}
	if (style.separator) {
		sort_and_cut(&table, &rows);
		text_table__put_csv(&table, rows.items, rows.count, sizeof(TABLE_ROW), out);
	}
}
