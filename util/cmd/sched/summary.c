#include "util/cmd/sched/summary.h"

#include "util/base/sort.h"
#include "util/base/statistics.h"
#include "util/cmd/sched/callers.h"
#include "util/sys/id-set.h"

#define RULE_WIDTH 117

struct task_totals {
	struct spread runs;
	u64 run, shortest, longest, migrations;
	u64 sleep, iowait, preempt, delay;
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

static void add_run(struct task_totals *totals, u64 run)
{
	totals->shortest = totals->runs.count ? MIN(totals->shortest, run) : run;
	totals->longest = MAX(totals->longest, run);
	totals->run += run;
	spread__add(&totals->runs, (double)run);
}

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
		add_run(vec_item_for(&summary->tasks, cpu->last_task->index), time);
	if (cpu->last_chain) {
		summary->idle_chains.items[cpu->last_chain - 1].time += time;
		summary->idle_chains.items[cpu->last_chain - 1].count++;
	}
}

void summary__add_turn(struct summary *summary, const struct sched_event *event, const struct turn_times *times,
                       bool counts_for_task)
{
	const u64 start = times->end - times->run;

	summary->first_time = summary->first_time ? MIN(summary->first_time, start) : start;
	summary->last_time = MAX(summary->last_time, times->end);
	if (sched_task__is_idle(event->task)) {
		add_idle_time(summary, vec_item_for(&summary->cpus, event->cpu), times->run);
		summary->idle_turns += counts_for_task;
	} else if (counts_for_task && !summary->options->idle_only) {
		struct task_totals *totals = vec_item_for(&summary->tasks, event->task->index);
		const char state = event->task->turn.left_state;

		add_run(totals, times->run);
		*(state == 'R' ? &totals->preempt : state == 'D' ? &totals->iowait : &totals->sleep) += times->wait;
		totals->delay += times->delay;
	}
}

void summary__add_migration(struct summary *summary, const struct sched_task *task)
{
	vec_item_for(&summary->tasks, task->index)->migrations++;
}

static bool shows_waits(const struct summary *summary)
{
	return summary->options->state && !summary->options->idle_only;
}

static void put_task(const struct summary *summary, const struct sched_task *task, struct outbuf *out)
{
	const struct task_totals *totals = &summary->tasks.items[task->index];
	const u64 waits[] = { totals->sleep, totals->iowait, totals->preempt, totals->delay };
	const u64 runs[] = { totals->shortest, totals->run / totals->runs.count, totals->longest };
	auto_free char *label = sched_task__label(task);

	outbuf__put_name_padded(out, label, TIMEHIST_NAME_WIDTH);
	outbuf__printf(out, " %7d %10" PRIu64 " ", task->parent, totals->runs.count);
	put_milliseconds(out, totals->run, 12);
	for (size_t i = 0; i < (shows_waits(summary) ? ARRAY_SIZE(waits) : ARRAY_SIZE(runs)); i++) {
		outbuf__putc(out, ' ');
		put_milliseconds(out, shows_waits(summary) ? waits[i] : runs[i], i ? 11 : 10);
	}
	if (shows_waits(summary))
		outbuf__puts(out, " \n");
	else
		outbuf__printf(out, " %7.2f %7" PRIu64 "\n", spread__percent(&totals->runs), totals->migrations);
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
	outbuf__fill(out, '-', RULE_WIDTH);
	outbuf__putc(out, '\n');
}

/* Living tasks, then those that exited, each by id. Returns their sums, and their number in `task_count`. */
static struct task_totals put_tasks(const struct summary *summary, size_t *task_count, struct outbuf *out)
{
	keyed_vec order = { 0 };
	struct task_totals sum = { 0 };
	bool after_living = false;

	for (size_t i = 0; i < summary->tasks.count; i++) {
		const struct sched_task *task = summary->scheduler->tasks.items[i];

		if (summary->tasks.items[i].runs.count)
			vec_push(&order, (struct keyed){ (u64)task->exited << 32 | (u32)task->tid, i });
	}
	sort_keyed(order.items, order.count);
	if (!order.count || summary->scheduler->tasks.items[order.items[0].value]->exited)
		outbuf__puts(out, "<no still running tasks>\n");
	vec_for_each(item, &order) {
		const struct sched_task *task = summary->scheduler->tasks.items[item->value];

		if (task->exited && !after_living)
			outbuf__puts(out, "\nTerminated tasks:\n");
		after_living = task->exited;
		put_task(summary, task, out);
		sum.runs.count += summary->tasks.items[item->value].runs.count;
		sum.run += summary->tasks.items[item->value].run;
	}
	*task_count = order.count;
	vec_free(&order);
	return sum;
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
	size_t task_count, cpu_count = 0;

	vec_grow_zeroed(&summary->cpus, summary->scheduler->cpus.count);
	for (size_t cpu = 0; cpu < summary->cpus.count; cpu++)
		cpu_count += shows_cpu(summary, cpu);
	put_heading(summary, out);

	const struct task_totals sum = put_tasks(summary, &task_count, out);

	put_idle_times(summary, out);
	if (summary->idle_chains.count)
		put_idle_chains(summary, out);
	outbuf__printf(out, "\n%32s: %zu\n%32s: %" PRIu64 "\n%32s: ", "Total number of unique tasks", task_count,
	               "Total number of context switches", sum.runs.count + summary->idle_turns,
	               "Total run time (msec)");
	put_milliseconds(out, sum.run, 6);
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
