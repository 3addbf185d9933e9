/* perf sched map: a column for each CPU, and a line for each switch. */
#include "util/base/text.h"
#include "util/cmd/sched/scheduler.h"
#include "util/cmd/sched/views.h"
#include "util/sys/id-set.h"

#define COLOR_OF_CPUS "\033[41m"
#define COLOR_OF_TASKS COLOR_GREEN

struct map_task {
	char code[2];             /* zero until it is first shown */
	const char *explained_as; /* the comm that the code was last explained with */
	const char *matched_as;   /* the comm that `matches` is about */
	bool matches;
};

struct cpu_map {
	const struct cpu_map_options *options;
	struct scheduler scheduler;
	int_vec cpus, color_cpus, color_pids;
	string_vec names;

	VEC(struct map_task) tasks; /* by task index */
	struct map_task idle;
	u32 codes_given;
	VEC(const struct sched_task *) occupants; /* by CPU, from its first switch on */
	u32_vec columns;
};

static struct map_task *entry_of(struct cpu_map *map, const struct sched_task *task)
{
	return sched_task__is_idle(task) ? &map->idle : vec_item_for(&map->tasks, task->index);
}

static bool matches(struct cpu_map *map, const struct sched_task *task)
{
	struct map_task *entry = entry_of(map, task);

	if (entry->matched_as != task->comm) {
		entry->matched_as = task->comm;
		entry->matches = !map->names.count;
		vec_for_each(name, &map->names)
			entry->matches |=
				map->options->fuzzy_names ? !!strstr(task->comm, *name) : !strcmp(task->comm, *name);
	}
	return entry->matches;
}

/* A0 to Z0, then A1, and so on. */
static const char *code_of(struct cpu_map *map, const struct sched_task *task)
{
	static const char rounds[] = "0123456789abcdefghijklmnopqrstuvwxyz";
	const u32 letters = 'Z' - 'A' + 1;

	if (!matches(map, task))
		return "- ";

	struct map_task *entry = entry_of(map, task);

	if (!entry->code[0]) {
		entry->code[0] = (char)('A' + map->codes_given % letters);
		entry->code[1] = rounds[map->codes_given++ / letters % strlen(rounds)];
	}
	return entry->code;
}

static const char *color_of(const struct cpu_map *map, u32 cpu, const struct sched_task *task)
{
	if (!map->options->color)
		return NULL;
	if (task && (id_set__contains(&map->color_pids, task->tid) || id_set__contains(&map->color_pids, task->pid)))
		return COLOR_OF_TASKS;
	return id_set__contains(&map->color_cpus, (int)cpu) ? COLOR_OF_CPUS : NULL;
}

static void put_cell(struct cpu_map *map, u32 cpu, bool has_switched, struct outbuf *out)
{
	const struct sched_task *task = map->occupants.items[cpu];
	const char *color = color_of(map, cpu, task), *code = task ? code_of(map, task) : "  ";
	const char cell[] = { has_switched ? '*' : ' ', code[0], code[1], ' ' };

	if (color)
		outbuf__puts(out, color);
	outbuf__put(out, cell, sizeof(cell));
	if (color)
		outbuf__puts(out, COLOR_RESET);
}

static void explain_code(struct cpu_map *map, const struct sched_task *task, const char *separator, struct outbuf *out)
{
	struct map_task *entry = entry_of(map, task);

	if (entry->explained_as == task->comm || !matches(map, task))
		return;
	entry->explained_as = task->comm;
	outbuf__printf(out, "%s%.2s => ", separator, code_of(map, task));
	outbuf__put_name(out, task->comm);
	outbuf__printf(out, ":%d", task->tid);
}

static bool shows_cpu(const struct cpu_map *map, u32 cpu)
{
	return !map->cpus.count || id_set__contains(&map->cpus, (int)cpu);
}

static void add_new_cpus(struct cpu_map *map)
{
	for (u32 cpu = (u32)map->occupants.count; cpu < map->scheduler.cpus.count; cpu++) {
		vec_push(&map->occupants, NULL);
		if (!map->options->compact && shows_cpu(map, cpu))
			vec_push(&map->columns, cpu);
	}
}

/* Returns whether the compact map lacked it. */
static bool add_column(struct cpu_map *map, u32 switched)
{
	if (!map->options->compact)
		return false;
	vec_for_each(cpu, &map->columns) {
		if (*cpu == switched)
			return false;
	}
	vec_push(&map->columns, switched);
	return true;
}

static void see(void *context, const struct sched_event *event)
{
	struct cpu_map *map = context;
	struct outbuf *out = event->out;

	if (event->kind != SCHED_EVENT_SWITCH || !shows_cpu(map, event->cpu))
		return;
	add_new_cpus(map);
	map->occupants.items[event->cpu] = event->next;
	if (!matches(map, event->next) && !matches(map, event->task))
		return;

	const bool has_new_column = add_column(map, event->cpu);

	outbuf__puts(out, "  ");
	vec_for_each(cpu, &map->columns)
		put_cell(map, *cpu, *cpu == event->cpu, out);
	outbuf__puts(out, "  ");
	outbuf__put_time(out, event->time, 5, false);
	outbuf__puts(out, " secs ");

	const size_t legend = out->size;

	explain_code(map, event->next, "", out);

	/* A task that took a selected name while it ran is first seen when it leaves. */
	if (map->names.count)
		explain_code(map, event->task, out->size > legend ? ", " : "", out);
	if (has_new_column)
		outbuf__printf(out, " (CPU %u)", event->cpu);
	outbuf__putc(out, '\n');
}

static void cpu_map__free(struct cpu_map *map)
{
	vec_free(&map->cpus);
	vec_free(&map->color_cpus);
	vec_free(&map->color_pids);
	string_vec__free(&map->names);
	vec_free(&map->tasks);
	vec_free(&map->occupants);
	vec_free(&map->columns);
	scheduler__free(&map->scheduler);
}

int cpu_map__report(struct session *session, const struct cpu_map_options *options, struct error *err)
{
	auto_struct(cpu_map) map = { .options = options, .idle.code = { '.', ' ' } };
	const struct sched_observer observer = { .context = &map, .see = see };

	split_list(&map.names, options->task_names ?: "", ",");
	if (options->task_names && !map.names.count)
		return error__set(err, "the list of --task-name is empty. Give it a name or leave it out.");
	if ((options->cpus && id_set__parse(&map.cpus, options->cpus, "CPUs", err)) ||
	    (options->color_cpus && id_set__parse(&map.color_cpus, options->color_cpus, "CPUs", err)) ||
	    (options->color_pids && id_set__parse(&map.color_pids, options->color_pids, "process ids", err)))
		return -1;
	return scheduler__run(&map.scheduler, session, &observer, err);
}
