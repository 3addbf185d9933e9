/* perf sched latency: how long each task waited for a CPU. */
#include "util/cmd/sched/scheduler.h"
#include "util/cmd/sched/views.h"
#include "util/sys/id-set.h"

#define NAME_WIDTH 22

struct latency_row {
	struct task_sums sums;
	u64 average, max_start;
	const char *comm;
	s32 tid;
	u32 index, tasks;
};

struct latency {
	struct scheduler scheduler;
	int_vec cpus;
	VEC(struct latency_row) rows;
};

/* A row for each task that waited, or for each name. */
static void make_rows(struct latency *latency, bool per_task)
{
	auto_hashmap struct hashmap by_name = { 0 };

	vec_for_each(each, &latency->scheduler.tasks) {
		const struct sched_task *task = *each;

		if (sched_task__is_idle(task) || (!task->sums.delays && !task->sums.runtime))
			continue;

		union hashmap_value *slot = hashmap__slot(&by_name, (uintptr_t)task->comm, per_task ? task->index : 0);

		if (!slot->number) {
			vec_push(&latency->rows,
			         (struct latency_row){ .comm = task->comm, .tid = task->tid, .index = task->index });
			slot->number = latency->rows.count;
		}

		struct latency_row *row = &latency->rows.items[slot->number - 1];

		row->tasks++;
		task_sums__add(&row->sums, task->sums);
		row->average = row->sums.delay_sum / MAX(row->sums.delays, 1);
		row->max_start = row->sums.max_end - row->sums.max_delay;
	}
	vec_keep_if(row, &latency->rows, row->sums.delays);
}

static void put_task(const struct table_cell *cell, struct outbuf *out)
{
	const struct latency_row *row = cell->row;

	outbuf__put_name(out, row->comm);
	outbuf__printf(out, row->tasks > 1 ? ":(%d)" : ":%d", row->tasks > 1 ? (s32)row->tasks : row->tid);
}

#define TABLE_ROW struct latency_row
static const struct table_column columns[] = {
	TABLE_COLUMN("comm", comm, CUSTOM, "  ", 1 - NAME_WIDTH, " |", .put = put_task),
	CSV_COLUMN("pid", tid),
	CSV_COLUMN("tasks", tasks),
	TABLE_COLUMN("runtime", sums.runtime, MILLISECONDS, "", 11, " ms |"),
	TABLE_COLUMN("switch", sums.delays, PLAIN, "", 9, " |"),
	TABLE_COLUMN("avg", average, MILLISECONDS, " avg:", 8, " ms |"),
	TABLE_COLUMN("max", sums.max_delay, MILLISECONDS, " max:", 8, " ms |"),
	TABLE_COLUMN("max_start", max_start, SECONDS, " max start: ", 5, " s |"),
	TABLE_COLUMN("max_end", sums.max_end, SECONDS, " max end: ", 5, " s"),
	{ 0 },
};

static int by_index(const void *a, const void *b)
{
	return COMPARE(((const struct latency_row *)a)->index, ((const struct latency_row *)b)->index);
}

static void put_table(struct latency *latency, struct table_style style, struct outbuf *out)
{
	const struct text_table table = {
		.columns = columns, .style = style, .order = "avg,max,switch,runtime", .break_tie = by_index
	};
	u64 runtime = 0, count = 0;

	text_table__sort(&table, &latency->rows);
	if (style.separator) {
		text_table__put_csv(&table, latency->rows.items, latency->rows.count, sizeof(TABLE_ROW), out);
		return;
	}
	outbuf__putc(out, '\n');
	text_table__put_rule(out, 1, 139);
	outbuf__printf(out, "  %-*s|   Runtime ms  |  Count   | %-16s| %-16s| %-26s| %-23s|\n", NAME_WIDTH, "Task",
	               "Avg delay ms", "Max delay ms", "Max delay start", "Max delay end");
	text_table__put_rule(out, 1, 139);
	vec_for_each(row, &latency->rows) {
		text_table__put_row(&table, row, out);
		runtime += row->sums.runtime;
		count += row->sums.delays;
	}
	text_table__put_rule(out, 1, 113);
	outbuf__printf(out, "  %-*s|%11.3f ms |%9" PRIu64 " |\n", NAME_WIDTH, "TOTAL:", (double)runtime / NSEC_PER_MSEC,
	               count);
	text_table__put_rule(out, 1, 51);
	outbuf__putc(out, '\n');
}

static void latency__free(struct latency *latency)
{
	vec_free(&latency->rows);
	vec_free(&latency->cpus);
	scheduler__free(&latency->scheduler);
}

int latency__report(struct session *session, const struct latency_options *options, struct error *err)
{
	auto_struct(latency) latency = { 0 };
	const struct sched_observer observer = { .summed_cpus = options->cpus ? &latency.cpus : NULL };
	auto_outbuf struct outbuf out = { 0 };

	if (table_columns__check_keys(columns, options->style.sort, err) ||
	    (options->cpus && id_set__parse(&latency.cpus, options->cpus, "CPUs", err)) ||
	    scheduler__run(&latency.scheduler, session, &observer, err))
		return -1;
	if (!latency.scheduler.decoder.has[SCHED_EVENT_WAKEUP])
		pr_warning("%s has no wake-ups, so only delays after preemption count. Add sched:sched_waking.",
		           session->name);
	make_rows(&latency, options->per_task);
	put_table(&latency, options->style, &out);
	return outbuf__flush(&out, STDOUT_FILENO, err);
}
