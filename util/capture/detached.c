#include "util/capture/detached.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include "util/base/threads.h"
#include "util/capture/ring.h"

#define RING_PAGES 16

/*
 * glibc takes this signal with its first thread, and hides it from sigaction(). A later command must inherit it as we
 * did: make, for one, leaves it ignored.
 */
#define SETXID_SIGNAL 33

/* The latest of each. */
struct exec_times {
	u64 exec, map, exit;
	char name[16];
};

struct exec_watch {
	VEC(struct ring) rings;
	VEC(struct pollfd) polled; /* stop_fd, then the rings */
	int stop_fd;
	pthread_t thread;
	u64 setxid_action[4]; /* the kernel's struct sigaction */
	struct detached_programs programs;
};

void detached_programs__see(struct detached_programs *programs, const struct record *record, u64 time)
{
	const struct comm_record *comm = (const void *)record;
	const struct task_record *task = (const void *)record;
	const bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
	const bool is_exit = record->type == PERF_RECORD_EXIT && task->pid == task->tid;

	if (record->type == PERF_RECORD_LOST)
		programs->loss_time = MAX(programs->loss_time, time);
	if (!time || (!is_exec && !is_exit && record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2))
		return;

	union hashmap_value *slot = hashmap__slot(&programs->processes, comm->pid, 0);
	struct exec_times *times = slot->pointer = slot->pointer ?: xcalloc(1, sizeof(*times));
	u64 *latest = is_exec ? &times->exec : is_exit ? &times->exit : &times->map;

	*latest = MAX(*latest, time);
	if (is_exec && time == times->exec)
		snprintf(times->name, sizeof(times->name), "%.15s", comm->comm);
	if (is_exit)
		vec_push(&programs->exited, (int)task->pid);
}

/* A round after an exit, the earlier records of the other rings have come too. */
void detached_programs__end_round(struct detached_programs *programs)
{
	vec_for_each(pid, &programs->exited_before) {
		auto_free struct exec_times *times = hashmap__get(&programs->processes, (u32)*pid, 0).pointer;

		if (!times)
			continue;
		if (times->exec > MAX(times->map, programs->loss_time) && times->exit >= times->exec)
			interner__string(&programs->names, times->name);
		hashmap__remove(&programs->processes, (u32)*pid, 0);
	}
	vec_free(&programs->exited_before);
	programs->exited_before = programs->exited;
	programs->exited = (int_vec){ 0 };
}

void detached_programs__finish(struct detached_programs *programs)
{
	auto_outbuf struct outbuf names = { 0 };

	while (programs->exited.count || programs->exited_before.count)
		detached_programs__end_round(programs);
	for (u32 i = 0; i < programs->names.values.count; i++) {
		outbuf__puts(&names, i ? ", " : "");
		outbuf__put_name(&names, interner__bytes(&programs->names, i));
	}
	if (names.size)
		pr_warning("not measured, and neither are their children: %s.\n"
		           "The kernel detaches perf from a program that is setuid or setgid, has file capabilities or "
		           "is unreadable. Run a plain, readable copy of it, or run perf as root with -a.",
		           outbuf__string(&names));
	hashmap_for_each(entry, &programs->processes)
		free(entry->value.pointer);
	hashmap__free(&programs->processes);
	interner__free(&programs->names);
	*programs = (struct detached_programs){ 0 };
}

static void take_record(void *programs, const struct record *record)
{
	detached_programs__see(programs, record, load_u64((const u8 *)record + record->size - sizeof(u64)));
}

static void *follow(void *context)
{
	struct exec_watch *watch = context;

	do {
		poll(watch->polled.items, watch->polled.count, -1);
		vec_for_each(polled, &watch->polled)
			polled->fd = polled->revents & POLLHUP ? -1 : polled->fd;
		vec_for_each(ring, &watch->rings)
			ring__drain(ring, take_record, &watch->programs);
		detached_programs__end_round(&watch->programs);
	} while (!watch->polled.items[0].revents);
	return NULL;
}

static void exec_watch__delete(struct exec_watch *watch)
{
	vec_for_each(ring, &watch->rings) {
		close(ring->fd);
		ring__unmap(ring);
	}
	syscall(SYS_rt_sigaction, SETXID_SIGNAL, watch->setxid_action, NULL, sizeof(u64));
	close_pointee(&watch->stop_fd);
	vec_free(&watch->rings);
	vec_free(&watch->polled);
	free(watch);
}

struct exec_watch *exec_watch__new(const struct target *target)
{
	const size_t ring_size = RING_PAGES * (size_t)sysconf(_SC_PAGESIZE);
	const struct perf_event_attr attr = { .size = PERF_ATTR_SIZE_VER0,
		                              .type = PERF_TYPE_SOFTWARE,
		                              .config = PERF_COUNT_SW_DUMMY,
		                              .sample_type = PERF_SAMPLE_TIME,
		                              .sample_id_all = 1,
		                              .inherit = 1,
		                              .exclude_kernel = 1,
		                              .exclude_hv = 1,
		                              .comm = 1,
		                              .mmap = 1,
		                              .task = 1,
		                              .watermark = 1,
		                              .wakeup_watermark = (u32)ring_size / 4 };

	if (target->kind != TARGET_COMMAND)
		return NULL;

	struct exec_watch *watch = xcalloc(1, sizeof(*watch));

	syscall(SYS_rt_sigaction, SETXID_SIGNAL, NULL, watch->setxid_action, sizeof(u64));
	watch->stop_fd = eventfd(0, EFD_CLOEXEC);
	vec_push(&watch->polled, (struct pollfd){ watch->stop_fd, POLLIN, 0 });
	vec_for_each(cpu, &target->online) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, target->ids.items[0], *cpu, -1, PERF_FLAG_FD_CLOEXEC);
		struct ring ring = { 0 };

		if (fd < 0 || ring__map(&ring, fd, ring_size, false)) {
			close_pointee(&fd);
			break;
		}
		vec_push(&watch->rings, ring);
		vec_push(&watch->polled, (struct pollfd){ fd, POLLIN, 0 });
	}
	if (watch->rings.count == target->online.count && watch->stop_fd >= 0 &&
	    !start_thread(&watch->thread, follow, watch))
		return watch;
	pr_debug("no room to watch for setuid programs");
	exec_watch__delete(watch);
	return NULL;
}

void exec_watch__finish(struct exec_watch *watch)
{
	if (!watch)
		return;
	eventfd_write(watch->stop_fd, 1);
	pthread_join(watch->thread, NULL);
	detached_programs__finish(&watch->programs);
	exec_watch__delete(watch);
}
