#include "util/cmd/trace/threads.h"

#include "util/cmd/trace/files.h"
#include "util/cmd/trace/summary.h"

struct traced_thread *traced_threads__find_or_add(struct traced_threads *threads, s32 pid, s32 tid)
{
	union hashmap_value *slot = hashmap__slot(&threads->by_tid, (u32)tid, 0);

	if (!slot->pointer)
		slot->pointer = xcalloc(1, sizeof(struct traced_thread));
	threads->recent = slot->pointer;
	threads->recent->pid = pid;
	threads->recent->tid = tid;
	return threads->recent;
}

struct traced_thread *traced_threads__group(struct traced_threads *threads, u64 id)
{
	union hashmap_value *slot = hashmap__slot(&threads->groups, id, 0);

	if (!slot->pointer) {
		slot->pointer = xcalloc(1, sizeof(struct traced_thread));
		vec_push(&threads->ended, slot->pointer);
	}
	return slot->pointer;
}

static void free_buffers(struct traced_thread *thread)
{
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		outbuf__free(&thread->call.contents[i].bytes);
	file__release(thread->call.closed);
	outbuf__free(&thread->label);
	thread->call = (struct call){ 0 };
}

static void delete_thread(struct traced_thread *thread)
{
	free_buffers(thread);
	call_totals__free(thread);
	free(thread);
}

void traced_threads__end(struct traced_threads *threads, struct traced_thread *thread, bool keep)
{
	hashmap__remove(&threads->by_tid, (u32)thread->tid, 0);
	threads->recent = NULL;
	if (!keep) {
		delete_thread(thread);
		return;
	}
	free_buffers(thread);
	vec_push(&threads->ended, thread);
}

void traced_threads__free(struct traced_threads *threads)
{
	hashmap_for_each(entry, &threads->by_tid)
		delete_thread(entry->value.pointer);
	vec_for_each(thread, &threads->ended)
		delete_thread(*thread);
	hashmap_for_each(entry, &threads->files_by_pid)
		files__delete(entry->value.pointer);
	hashmap__free(&threads->by_tid);
	hashmap__free(&threads->files_by_pid);
	hashmap__free(&threads->groups);
	vec_free(&threads->ended);
}

struct files *traced_threads__files(struct traced_threads *threads, s32 pid)
{
	union hashmap_value *slot = hashmap__slot(&threads->files_by_pid, (u32)pid, 0);

	if (unlikely(!slot->pointer))
		slot->pointer = threads->reads_procfs ? files__of_process(pid) : files__new(NULL);
	return slot->pointer;
}

void traced_threads__set_files(struct traced_threads *threads, s32 pid, struct files *files)
{
	files__delete(hashmap__get(&threads->files_by_pid, (u32)pid, 0).pointer);
	if (files)
		hashmap__slot(&threads->files_by_pid, (u32)pid, 0)->pointer = files;
	else
		hashmap__remove(&threads->files_by_pid, (u32)pid, 0);
}
