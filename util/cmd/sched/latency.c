#include "util/cmd/sched/latency.h"

#include "util/base/text.h"
#include "util/cmd/sched/scheduler.h"
#include "util/sys/id-set.h"

#define DEFAULT_SORT "avg,max,switch,runtime"
#define NAME_WIDTH 22

enum sort_key {
	KEY_AVG,
	KEY_MAX,
	KEY_SWITCH,
	KEY_RUNTIME,
	KEY_PID,
	KEY_COUNT
};

static const char *const key_names[KEY_COUNT] = {
	[KEY_AVG] = "avg", [KEY_MAX] = "max", [KEY_SWITCH] = "switch", [KEY_RUNTIME] = "runtime", [KEY_PID] = "pid"
};

struct latency_row {
	const struct sched_task *task;
	u32 tasks;
	u64 runtime, count, total_delay, max_delay, max_end;
};

struct latency {
	struct scheduler scheduler;
	int_vec cpus, keys;
	VEC(struct latency_row) rows; /* by task index, until they are merged */
};

static void add_delays(struct latency_row *row, u64 count, u64 total, u64 longest, u64 its_end)
{
	if (count && (!row->count || longest > row->max_delay)) {
		row->max_delay = longest;
		row->max_end = its_end;
	}
	row->count += count;
	row->total_delay += total;
}

static void see(void *context, const struct sched_event *event)
{
	struct latency *latency = context;

	if (unlikely(latency->cpus.count) && !id_set__contains(&latency->cpus, (int)event->cpu))
		return;
	if (event->kind == SCHED_EVENT_RUNTIME)
		vec_item_for(&latency->rows, event->task->index)->runtime +=
			field__number(event->format->runtime, event->sample);
	if (event->kind != SCHED_EVENT_SWITCH)
		return;
	if (!latency->scheduler.decoder.has[SCHED_EVENT_RUNTIME])
		vec_item_for(&latency->rows, event->task->index)->runtime +=
			time_since(event->task->turn.started_at, event->time);
	if (event->next->turn.ready_at) {
		const u64 delay = time_since(event->next->turn.ready_at, event->time);

		add_delays(vec_item_for(&latency->rows, event->next->index), 1, delay, delay, event->time);
	}
}

/* Leaves a row for each task that was seen, or for each name. */
static void merge_rows(struct latency *latency, bool per_task)
{
	struct hashmap by_name = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < latency->rows.count; i++) {
		const struct sched_task *task = latency->scheduler.tasks.items[i];
		const struct latency_row part = latency->rows.items[i];

		if (sched_task__is_idle(task) || (!part.count && !part.runtime))
			continue;

		union hashmap_value *slot = hashmap__slot(&by_name, (uintptr_t)task->comm, per_task ? i : 0);

		if (!slot->pointer) {
			latency->rows.items[kept] = (struct latency_row){ .task = task };
			slot->pointer = &latency->rows.items[kept++];
		}

		struct latency_row *row = slot->pointer;

		row->tasks++;
		row->runtime += part.runtime;
		add_delays(row, part.count, part.total_delay, part.max_delay, part.max_end);
	}
	latency->rows.count = kept;
	hashmap__free(&by_name);
}

static u64 average_delay(const struct latency_row *row)
{
	return row->count ? row->total_delay / row->count : 0;
}

static u64 key_value(const struct latency_row *row, int key)
{
	const u64 values[KEY_COUNT] = {
		[KEY_AVG] = average_delay(row), [KEY_MAX] = row->max_delay,      [KEY_SWITCH] = row->count,
		[KEY_RUNTIME] = row->runtime,   [KEY_PID] = (u32)row->task->tid,
	};

	return values[key];
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct latency_row *left = a, *right = b;
	const int_vec *keys = context;

	vec_for_each(key, keys) {
		const int order = COMPARE(key_value(right, *key), key_value(left, *key));

		if (order)
			return order;
	}
	return COMPARE(left->task->index, right->task->index);
}

static int parse_keys(int_vec *keys, const char *list, struct error *err)
{
	string_vec names = { 0 };

	split_list(&names, list, ", ");

	bool valid = names.count;

	vec_for_each(name, &names) {
		const int key = find_word(*name, key_names, KEY_COUNT);

		valid &= key >= 0;
		vec_push(keys, key);
	}
	string_vec__free(&names);
	return valid ? 0
	             : error__set(err, "cannot sort by '%s'. The keys are avg, max, switch, runtime and pid.", list);
}

static double milliseconds(u64 ns)
{
	return (double)ns / NSEC_PER_MSEC;
}

static void put_row(const struct latency_row *row, struct outbuf *out)
{
	auto_free char *name = row->tasks > 1 ? xasprintf("%s:(%u)", row->task->comm, row->tasks)
	                                      : xasprintf("%s:%d", row->task->comm, row->task->tid);

	outbuf__puts(out, "  ");
	outbuf__put_name_padded(out, name, 1 - NAME_WIDTH);
	outbuf__printf(out, " |%11.3f ms |%9" PRIu64 " | avg:%8.3f ms | max:%8.3f ms | max start: ",
	               milliseconds(row->runtime), row->count, milliseconds(average_delay(row)),
	               milliseconds(row->max_delay));
	outbuf__put_time(out, row->max_end - row->max_delay, 5, false);
	outbuf__puts(out, " s | max end: ");
	outbuf__put_time(out, row->max_end, 5, false);
	outbuf__puts(out, " s\n");
}

static void put_rule(struct outbuf *out, int length)
{
	outbuf__putc(out, ' ');
	outbuf__fill(out, '-', length);
	outbuf__putc(out, '\n');
}

static void put_table(const struct latency *latency, struct outbuf *out)
{
	u64 runtime = 0, count = 0;

	outbuf__putc(out, '\n');
	put_rule(out, 139);
	outbuf__printf(out, "  %-*s|   Runtime ms  |  Count   | %-16s| %-16s| %-26s| %-23s|\n", NAME_WIDTH, "Task",
	               "Avg delay ms", "Max delay ms", "Max delay start", "Max delay end");
	put_rule(out, 139);
	vec_for_each(row, &latency->rows) {
		if (!row->count)
			continue;
		put_row(row, out);
		runtime += row->runtime;
		count += row->count;
	}
	put_rule(out, 113);
	outbuf__printf(out, "  %-*s|%11.3f ms |%9" PRIu64 " |\n", NAME_WIDTH, "TOTAL:", milliseconds(runtime), count);
	put_rule(out, 51);
	outbuf__putc(out, '\n');
}

static int report(struct latency *latency, struct session *session, const struct latency_options *options,
                  struct outbuf *out, struct error *err)
{
	const struct sched_observer observer = { .context = latency, .see = see };

	if (parse_keys(&latency->keys, options->sort ? options->sort : DEFAULT_SORT, err) ||
	    (options->cpus && id_set__parse(&latency->cpus, options->cpus, "CPUs", err)) ||
	    scheduler__run(&latency->scheduler, session, &observer, err))
		return -1;
	if (!latency->scheduler.decoder.has[SCHED_EVENT_WAKEUP])
		pr_warning("%s has no wake-ups, so only delays after preemption count. Add sched:sched_waking.",
		           session->name);
	merge_rows(latency, options->per_task);
	vec_sort_with(&latency->rows, compare_rows, &latency->keys);
	put_table(latency, out);
	return outbuf__flush(out, STDOUT_FILENO, err);
}

int latency__report(struct session *session, const struct latency_options *options, struct error *err)
{
	struct latency latency = { 0 };
	struct outbuf out = { 0 };
	const int result = report(&latency, session, options, &out, err);

	outbuf__free(&out);
	vec_free(&latency.rows);
	vec_free(&latency.keys);
	vec_free(&latency.cpus);
	scheduler__free(&latency.scheduler);
	return result;
}
