#include "util/cmd/sched/summary.h"

#include "util/cmd/sched/scheduler.h"
#include "util/sys/id-set.h"

#define RULE_WIDTH 117

struct task_row {
	struct task_totals totals;
	const struct sched_task *task;
	const char *comm;
	s32 tid, pid, parent;
	u64 average;
	double stddev;
};

struct cpu_totals {
	u64 idle;

	/* What it last went idle from: NULL and zero when that is unknown or not shown. */
	const struct sched_task *last_task;
	size_t last_chain; /* an index in idle_chains, plus one */
};

struct idle_chain {
	u32 cpu;
	const char *text;
	u64 time, count;
};

static size_t find_idle_chain(struct summary *summary, const struct sched_event *event)
{
	summary->scratch.size = 0;
	sched_event__put_callers(event, summary->options->max_stack, &summary->scratch);

	const char *text = interner__string(&summary->chains, outbuf__string(&summary->scratch));
	union hashmap_value *index = hashmap__slot(&summary->chain_indexes, (uintptr_t)text, event->cpu);

	if (!index->number) {
		vec_push(&summary->idle_chains, (struct idle_chain){ .cpu = event->cpu, .text = text });
		index->number = summary->idle_chains.count;
	}
	return index->number;
}

void summary__see_switch(struct summary *summary, const struct sched_event *event, bool is_shown)
{
	struct cpu_totals *cpu = vec_item_for(&summary->cpus, event->cpu);
	const bool goes_idle = is_shown && summary->options->idle_only && sched_task__is_idle(event->next);

	cpu->last_task = goes_idle ? event->task : NULL;
	cpu->last_chain = goes_idle && summary->options->max_stack && sched_event__has_callers(event)
	                          ? find_idle_chain(summary, event)
	                          : 0;
}

static void add_idle_time(struct summary *summary, struct cpu_totals *cpu, u64 time)
{
	cpu->idle += time;
	if (cpu->last_task)
		accumulator__add(&vec_item_for(&summary->tasks, cpu->last_task->index)->runs, time);
	if (cpu->last_chain) {
		summary->idle_chains.items[cpu->last_chain - 1].time += time;
		summary->idle_chains.items[cpu->last_chain - 1].count++;
	}
}

static inline void count_turn(struct task_totals *totals, const struct sched_task *task, const struct turn_times *times)
{
	const char state = task->turn.left_state;

	accumulator__add(&totals->runs, times->run);
	*(state == 'R' ? &totals->preempt : state == 'D' ? &totals->iowait : &totals->sleep) += times->wait;
	totals->delay += times->delay;
}

static inline void widen(u64 *first, u64 *last, u64 start, u64 end)
{
	*first = *first ? MIN(*first, start) : start;
	*last = MAX(*last, end);
}

void summary__add_turn(struct summary *summary, const struct sched_event *event, const struct turn_times *times,
                       bool counts_for_task)
{
	widen(&summary->first_time, &summary->last_time, times->end - times->run, times->end);
	if (sched_task__is_idle(event->task)) {
		add_idle_time(summary, vec_item_for(&summary->cpus, event->cpu), times->run);
		summary->idle_turns += counts_for_task;
	} else if (counts_for_task && !summary->options->idle_only) {
		count_turn(vec_item_for(&summary->tasks, event->task->index), event->task, times);
	}
}

void summary_note__add_turn(struct summary_note *note, const struct sched_event *event, const struct turn_times *times,
                            bool counts_for_task)
{
	widen(&note->first_time, &note->last_time, times->end - times->run, times->end);
	if (sched_task__is_idle(event->task)) {
		note->idle += times->run;
		note->idle_turns += counts_for_task;
	} else if (counts_for_task) {
		count_turn(&note->totals, event->task, times);
	}
}

void summary__add_note(struct summary *summary, const struct sched_task *task, const struct summary_note *note)
{
	if (!note->last_time)
		return;
	widen(&summary->first_time, &summary->last_time, note->first_time, note->last_time);
	vec_item_for(&summary->cpus, task->cpu)->idle += note->idle;
	summary->idle_turns += note->idle_turns;

	struct task_totals *totals = vec_item_for(&summary->tasks, task->index);

	accumulator__merge(&totals->runs, &note->totals.runs);
	totals->sleep += note->totals.sleep;
	totals->iowait += note->totals.iowait;
	totals->preempt += note->totals.preempt;
	totals->delay += note->totals.delay;
}

void summary__add_migration(struct summary *summary, const struct sched_task *task)
{
	vec_item_for(&summary->tasks, task->index)->migrations++;
}

static bool shows_waits(const struct summary *summary)
{
	return summary->options->state && !summary->options->idle_only;
}

static void put_label(const struct table_cell *cell, struct outbuf *out)
{
	auto_free char *label = sched_task__label(((const struct task_row *)cell->row)->task);

	outbuf__put_name(out, label);
}

/* Cut off as in the lines, not rounded. */
static void put_time(const struct table_cell *cell, struct outbuf *out)
{
	put_milliseconds(out, load_u64(cell->field), 0);
}

enum {
	RUNS = 1,
	WAITS = 2
};

#define TABLE_ROW struct task_row
static const struct table_column columns[] = {
	TABLE_COLUMN("comm", comm, CUSTOM, "", TIMEHIST_NAME_WIDTH, "", .put = put_label),
	CSV_COLUMN("tid", tid),
	CSV_COLUMN("pid", pid),
	TABLE_COLUMN("parent", parent, PLAIN, " ", 7, ""),
	TABLE_COLUMN("switch", totals.runs.count, PLAIN, " ", 10, ""),
	TABLE_COLUMN("runtime", totals.runs.sum, CUSTOM, " ", 12, "", .put = put_time),
	TABLE_COLUMN("min", totals.runs.min, CUSTOM, " ", 10, "", RUNS, put_time),
	TABLE_COLUMN("avg", average, CUSTOM, " ", 11, "", RUNS, put_time),
	TABLE_COLUMN("max", totals.runs.max, CUSTOM, " ", 11, "", RUNS, put_time),
	TABLE_COLUMN("stddev", stddev, PLAIN, " ", 7, "", .only = RUNS),
	TABLE_COLUMN("migrations", totals.migrations, PLAIN, " ", 7, "", .only = RUNS),
	TABLE_COLUMN("sleep", totals.sleep, CUSTOM, " ", 10, "", WAITS, put_time),
	TABLE_COLUMN("iowait", totals.iowait, CUSTOM, " ", 11, "", WAITS, put_time),
	TABLE_COLUMN("preempt", totals.preempt, CUSTOM, " ", 11, "", WAITS, put_time),
	TABLE_COLUMN("delay", totals.delay, CUSTOM, " ", 11, " ", WAITS, put_time),
	{ 0 },
};

int summary__check_keys(const char *keys, struct error *err)
{
	return table_columns__check_keys(columns, keys, err);
}

static void put_heading(const struct summary *summary, struct outbuf *out)
{
	const bool idle = summary->options->idle_only, waits = shows_waits(summary);

	outbuf__printf(out, "\n%s summary\n%*s  parent  ",
	               idle    ? "Idle-time"
	               : waits ? "Wait-time"
	                       : "Runtime",
	               TIMEHIST_NAME_WIDTH, "comm");
	if (idle)
		outbuf__puts(out, "sched-out    idle-time   min-idle    avg-idle    max-idle  stddev  migrations\n");
	else if (waits)
		outbuf__puts(out, " sched-in     run-time      sleep      iowait     preempt       delay\n");
	else
		outbuf__puts(out, " sched-in     run-time    min-run     avg-run     max-run  stddev  migrations\n");
	outbuf__printf(out, "%*s%13s%11s%12s%12s%s\n", TIMEHIST_NAME_WIDTH + 19, "(count)", "(msec)", "(msec)",
	               "(msec)", "(msec)", waits ? "       (msec)" : "       %");
	text_table__put_rule(out, 0, RULE_WIDTH);
}

/* Living tasks, then those that exited, each by id. */
static int by_life(const void *left, const void *right)
{
	const struct sched_task *a = ((const struct task_row *)left)->task, *b = ((const struct task_row *)right)->task;

	return COMPARE(a->exited, b->exited) ?: COMPARE((u32)a->tid, (u32)b->tid) ?: COMPARE(a->index, b->index);
}

/* Returns their number, and adds their runs to `runs`. */
static size_t put_tasks(const struct summary *summary, struct accumulator *runs, struct outbuf *out)
{
	const struct text_table table = { .columns = columns,
		                          .style = summary->options->style,
		                          .break_tie = by_life,
		                          .parts = shows_waits(summary) ? WAITS : RUNS };
	auto_vec VEC(struct task_row) rows = { 0 };

	vec_for_each(totals, &summary->tasks) {
		const struct sched_task *task = summary->scheduler->tasks.items[totals - summary->tasks.items];

		if (totals->runs.count)
			vec_push(&rows, (struct task_row){ *totals, task, task->comm, task->tid, task->pid,
			                                   task->parent, totals->runs.sum / totals->runs.count,
			                                   accumulator__error_percent(&totals->runs) });
		accumulator__merge(runs, &totals->runs);
	}
	text_table__sort(&table, &rows);
	if (table.style.separator) {
		text_table__put_csv(&table, rows.items, rows.count, sizeof(TABLE_ROW), out);
		return rows.count;
	}
	put_heading(summary, out);
	if (!rows.count || (!table.style.sort && rows.items->task->exited))
		outbuf__puts(out, "<no still running tasks>\n");
	vec_for_each(row, &rows) {
		if (!table.style.sort && row->task->exited && (row == rows.items || !row[-1].task->exited))
			outbuf__puts(out, "\nTerminated tasks:\n");
		text_table__put_row(&table, row, out);
	}
	return rows.count;
}

static bool shows_cpu(const struct summary *summary, size_t cpu)
{
	return !summary->shown_cpus->count || id_set__contains(summary->shown_cpus, (int)cpu);
}

static void put_idle_times(const struct summary *summary, struct outbuf *out)
{
	const u64 span = summary->last_time - summary->first_time;

	outbuf__puts(out, "\nIdle stats:\n");
	for (size_t i = 0; i < summary->cpus.count; i++) {
		const struct cpu_totals *cpu = &summary->cpus.items[i];
		const struct sched_cpu *seen = &summary->scheduler->cpus.items[i];

		if (!shows_cpu(summary, i))
			continue;
		outbuf__printf(out, "    CPU %2zu idle ", i);
		if (!seen->has_switched && (!seen->current || sched_task__is_idle(seen->current))) {
			outbuf__puts(out, "entire time window\n");
			continue;
		}
		outbuf__puts(out, "for ");
		put_milliseconds(out, cpu->idle, 10);
		outbuf__printf(out, "  msec  (%6.2f%%)\n", percent_of(cpu->idle, span));
	}
}

static int compare_chains(const void *a, const void *b)
{
	const struct idle_chain *left = a, *right = b;

	return COMPARE(left->cpu, right->cpu) ?: COMPARE(right->time, left->time) ?: strcmp(left->text, right->text);
}

static void put_idle_chains(struct summary *summary, struct outbuf *out)
{
	u32 cpu = SCHED_MAX_CPUS;

	vec_sort(&summary->idle_chains, compare_chains);
	outbuf__puts(out, "\nIdle stats by callchain:");
	vec_for_each(chain, &summary->idle_chains) {
		if (chain->cpu != cpu) {
			cpu = chain->cpu;
			outbuf__printf(out, "\n  CPU %2u:", cpu);
			put_milliseconds(out, summary->cpus.items[cpu].idle, 10);
			outbuf__puts(
				out,
				"  msec\n  Idle time (msec)     Count  Callchains\n  ----------------  --------  ");
			outbuf__fill(out, '-', 50);
			outbuf__putc(out, '\n');
		}
		if (!chain->count)
			continue;
		outbuf__puts(out, "  ");
		put_milliseconds(out, chain->time, 16);
		outbuf__printf(out, "  %8" PRIu64 "  %s\n", chain->count, chain->text);
	}
	outbuf__putc(out, '\n');
}

void summary__format(struct summary *summary, struct outbuf *out)
{
	struct accumulator runs = { 0 };
	const size_t task_count = put_tasks(summary, &runs, out);
	size_t cpu_count = 0;

	if (summary->options->style.separator)
		return;
	vec_grow_zeroed(&summary->cpus, summary->scheduler->cpus.count);
	for (size_t cpu = 0; cpu < summary->cpus.count; cpu++)
		cpu_count += shows_cpu(summary, cpu);
	put_idle_times(summary, out);
	if (summary->idle_chains.count)
		put_idle_chains(summary, out);
	outbuf__printf(out, "\n%32s: %zu\n%32s: %" PRIu64 "\n%32s: ", "Total number of unique tasks", task_count,
	               "Total number of context switches", runs.count + summary->idle_turns, "Total run time (msec)");
	put_milliseconds(out, runs.sum, 6);
	outbuf__printf(out, " \n%32s: ", "Total scheduling time (msec)");
	put_milliseconds(out, summary->last_time - summary->first_time, 6);
	outbuf__printf(out, "  (x %zu)\n", cpu_count);
}

void summary__free(struct summary *summary)
{
	vec_free(&summary->tasks);
	vec_free(&summary->cpus);
	interner__free(&summary->chains);
	hashmap__free(&summary->chain_indexes);
	vec_free(&summary->idle_chains);
	outbuf__free(&summary->scratch);
}
