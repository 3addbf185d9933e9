/* The machine forgets threads that have exited, and how their memory was mapped, so this keeps its own list. */
#include "util/report/tasks.h"

#include <sys/mman.h>

#define DEEPEST_INDENT 64

struct listed_map {
	struct mapping mapping;
	const struct listed_map *earlier; /* a child shares its parent's */
};

struct listed_task {
	s32 pid, tid;
	const char *comm;
	const struct listed_map *maps;
	struct listed_task *parent, *first_child, *next_sibling;
};

struct task_list {
	VEC(struct listed_task *) all;
	struct hashmap by_tid;
	struct arena arena;
	bool with_maps;
};

static struct listed_task *add_task(struct task_list *list, s32 pid, s32 tid)
{
	struct listed_task *task = arena__alloc(&list->arena, sizeof(*task));

	*task = (struct listed_task){ .pid = pid, .tid = tid };
	vec_push(&list->all, task);
	return hashmap__slot(&list->by_tid, (u32)tid, 0)->pointer = task;
}

static struct listed_task *find_task(struct task_list *list, s32 pid, s32 tid)
{
	return hashmap__get(&list->by_tid, (u32)tid, 0).pointer ?: add_task(list, pid, tid);
}

static void add_fork(struct task_list *list, const struct task_record *record)
{
	struct listed_task *parent = find_task(list, (s32)record->ppid, (s32)record->ptid);

	/* A record that was made up for a running thread may follow those of its children, and its own maps follow. */
	const bool was_running = record->header.misc & PERF_RECORD_MISC_FORK_EXEC;
	struct listed_task *child = (was_running ? find_task : add_task)(list, (s32)record->pid, (s32)record->tid);

	child->parent = parent;
	if (!was_running && child->pid == child->tid)
		child->maps = find_task(list, parent->pid, parent->pid)->maps;
}

static void add_mapping(struct task_list *list, const struct record *record)
{
	struct listed_map map;

	record__read_mapping(record, &map.mapping);
	if ((s32)map.mapping.pid == -1 || cpumode_is_kernel(map.mapping.cpumode))
		return;

	struct listed_task *process = find_task(list, (s32)map.mapping.pid, (s32)map.mapping.pid);

	map.mapping.path = arena__memdup(&list->arena, map.mapping.path, strlen(map.mapping.path) + 1);
	map.earlier = process->maps;
	process->maps = arena__memdup(&list->arena, &map, sizeof(map));
}

static void add_event(void *context, UNUSED struct worker *worker, const struct event *event,
                      UNUSED const struct sample *sample)
{
	struct task_list *list = context;
	const struct task_record *fork = (const void *)event->record;
	const u32 type = event->record->type;

	if (type == PERF_RECORD_FORK && fork->tid != fork->ptid)
		add_fork(list, fork);
	else if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) && list->with_maps)
		add_mapping(list, event->record);
	if (type != PERF_RECORD_FORK && type != PERF_RECORD_COMM && type != PERF_RECORD_SAMPLE)
		return;

	struct listed_task *task = find_task(list, event->task->pid, event->task->tid);

	task->comm = event->task->comm;
	if (type == PERF_RECORD_COMM && (event->record->misc & PERF_RECORD_MISC_COMM_EXEC))
		task->maps = NULL;
}

/* A later mapping replaces the parts of earlier ones that it covers. The tree never looks into a map's `dso`. */
static struct maps last_maps(const struct listed_task *task)
{
	auto_vec VEC(const struct mapping *) history = { 0 };
	struct maps maps = { 0 };

	for (const struct listed_map *map = task->maps; map; map = map->earlier)
		vec_push(&history, &map->mapping);
	while (history.count) {
		const struct mapping *each = history.items[--history.count];
		const struct map map = { each->start, each->start + each->length, each->pgoff, .dso = (void *)each };

		if (map.start < map.end)
			maps__insert(&maps, &map, 1);
	}
	return maps;
}

static void put_maps(const struct listed_task *task, int indent, struct outbuf *out)
{
	struct maps maps = last_maps(task);
	char id[BUILD_ID_TEXT_SIZE];

	for (const struct map *part = maps__next(&maps, 0); part; part = maps__next(&maps, part->end)) {
		const struct mapping *map = (const void *)part->dso;

		outbuf__printf(out, "%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " ", indent, "", part->start,
		               part->end, map->prot & PROT_READ ? 'r' : '-', map->prot & PROT_WRITE ? 'w' : '-',
		               map->prot & PROT_EXEC ? 'x' : '-', map->flags & MAP_SHARED ? 's' : 'p', part->pgoff);
		if (map->build_id.size)
			outbuf__puts(out, build_id__format(&map->build_id, id));
		else
			outbuf__put_unsigned(out, map->inode, 0, ' ');
		outbuf__put_name_between(out, " ", map->path, "\n");
	}
	maps__release(&maps);
}

static void put_tree(const struct listed_task *task, struct outbuf *out)
{
	for (int depth = 0; task;) {
		const int indent = MIN(depth, DEEPEST_INDENT);

		outbuf__printf(out, "  %8d %8d %8d |%*s", task->pid, task->tid, task->parent ? task->parent->tid : -1,
		               indent, "");
		if (task->comm || !task->tid)
			outbuf__put_name_between(out, "", task->comm ?: "swapper", "\n");
		else
			outbuf__printf(out, ":%d\n", task->tid);
		put_maps(task, 32 + indent, out);
		if (task->first_child) {
			task = task->first_child;
			depth++;
			continue;
		}
		for (; depth && !task->next_sibling; depth--)
			task = task->parent;
		task = task->next_sibling;
	}
}

int tasks__format(struct session *session, bool with_maps, struct outbuf *out, struct error *err)
{
	struct task_list list = { .with_maps = with_maps };
	const struct consumer consumer = { &list, add_event, add_event, .ordered = true, .verbatim = true };
	const int result = session__run(session, &consumer, err);

	for (size_t i = list.all.count; i--;) {
		struct listed_task *task = list.all.items[i];

		if (task->parent) {
			task->next_sibling = task->parent->first_child;
			task->parent->first_child = task;
		}
	}
	outbuf__puts(out, "#      pid      tid     ppid  comm\n");
	vec_for_each(task, &list.all) {
		if (!(*task)->parent)
			put_tree(*task, out);
	}
	vec_free(&list.all);
	hashmap__free(&list.by_tid);
	arena__free(&list.arena);
	return result;
}
