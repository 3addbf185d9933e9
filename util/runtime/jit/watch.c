#include "util/runtime/jit/watch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/runtime/jit/clock.h"
#include "util/runtime/jit/file.h"
#include "util/runtime/jit/index.h"

/*
 * A file's time is the clock as of an earlier tick. It is up to two ticks old as a rule, and five more when the CPU
 * that keeps the time stalls, as a virtual one does: only then does another take over (MAX_STALLED_JIFFIES).
 */
#define FILE_TIME_LAG_TICKS 8

/* Most processes with generated code never write a perf map, so looking for one slows down after a while. */
#define EAGER_POLLS 100
#define LAZY_POLL_INTERVAL 8

struct jit_process {
	struct jit_section section;
	struct jit_owner owner;
	int proc_fd; /* stays with this process when its pid is reused; -1 once it is gone */
	bool is_followed;
	bool has_exited; /* its EXIT record has come, so no later record needs it */
	u64 polls;
	u64 lines_after; /* a monotonic time before any line of the map that is still unread */
	struct jit_file files[JIT_FORMAT_COUNT];

	/* Only for walking stacks, so each takes in its file's log when it is asked. */
	struct jit_index indexes[JIT_FORMAT_COUNT];
	size_t indexed[JIT_FORMAT_COUNT];
};

struct jit_watch {
	pthread_mutex_t lock;
	struct jit_clock clock;
	u64 now, started_at;
	bool has_leftovers;
	struct hashmap by_pid;
	VEC(struct jit_process *) all, followed;
};

struct jit_watch *jit_watch__new(int clockid)
{
	struct jit_watch *watch = xcalloc(1, sizeof(*watch));

	pthread_mutex_init(&watch->lock, NULL);
	watch->clock.clockid = clockid;
	watch->started_at = clock_ns(CLOCK_REALTIME);
	return watch;
}

static void let_go(struct jit_process *process)
{
	for (size_t format = 0; format < JIT_FORMAT_COUNT; format++)
		jit_file__close(&process->files[format]);
	jit_owner__close(&process->owner);
	close_pointee(&process->proc_fd);
	process->proc_fd = -1;
	process->is_followed = false;
}

static void delete_process(struct jit_process *process)
{
	let_go(process);
	for (size_t format = 0; format < JIT_FORMAT_COUNT; format++) {
		jit_index__free(&process->indexes[format]);
		jit_file__free(&process->files[format]);
	}
	free(process);
}

void jit_watch__delete(struct jit_watch *watch)
{
	if (!watch)
		return;
	vec_for_each(process, &watch->all)
		delete_process(*process);
	vec_free(&watch->all);
	vec_free(&watch->followed);
	hashmap__free(&watch->by_pid);
	jit_clock__free(&watch->clock);
	pthread_mutex_destroy(&watch->lock);
	free(watch);
}

static void poll_dump(struct jit_watch *watch, struct jit_process *process)
{
	struct jit_file *file = &process->files[JIT_DUMP];
	const size_t known = file->log.functions.count;

	if (!file->is_open)
		return;
	jit_clock__update(&watch->clock, watch->now);
	jit_file__poll(file);
	for (size_t i = known; i < file->log.functions.count; i++) {
		struct jit_function *function = file->log.functions.items[i];

		if (function->latest)
			function->earliest = function->latest = jit_clock__convert(&watch->clock, function->latest);
	}
}

/* New lines were written after the last look, and the last of them when the file says. */
static void stamp_lines(struct jit_watch *watch, struct jit_process *process, size_t known)
{
	const struct jit_file *file = &process->files[JIT_PERF_MAP];
	struct timespec tick;

	/* This thread can be preempted between two readings, so each bound takes the one that errs its way. */
	const u64 before = clock_ns(CLOCK_MONOTONIC), time_of_day = clock_ns(CLOCK_REALTIME);
	const u64 after = clock_ns(CLOCK_MONOTONIC), age = time_of_day - MIN(file->modified_at, time_of_day);
	const u64 written = MAX(before - MIN(age, before), process->lines_after);

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	jit_clock__update(&watch->clock, watch->now);

	const u64 earliest = process->lines_after ? jit_clock__convert(&watch->clock, process->lines_after) : 0;
	const u64 latest = jit_clock__convert(
		&watch->clock, MIN(written + (after - before) + FILE_TIME_LAG_TICKS * timespec_ns(tick), after));

	for (size_t i = known; i < file->log.functions.count; i++) {
		file->log.functions.items[i]->earliest = earliest;
		file->log.functions.items[i]->latest = latest;
	}
	if (!file->unfinished || known + 1 == file->log.functions.count)
		(*vec_last(&file->log.functions))->earliest = jit_clock__convert(&watch->clock, written);

	/* It can be later than the start of this look, and the next lines must not be sorted before these. */
	process->lines_after = written;
}

static void read_map(struct jit_watch *watch, struct jit_process *process)
{
	struct jit_file *file = &process->files[JIT_PERF_MAP];
	const size_t known = file->log.functions.count;

	jit_file__poll(file);
	if (file->log.functions.count > known)
		stamp_lines(watch, process, known);
}

static void poll_map(struct jit_watch *watch, struct jit_process *process)
{
	struct jit_file *file = &process->files[JIT_PERF_MAP];
	const u64 began = clock_ns(CLOCK_MONOTONIC);

	read_map(watch, process);

	const int fd = !file->is_open || file->is_deleted ? jit_owner__open_map(&process->owner) : -1;

	if (fd >= 0) {
		jit_file__start(file, JIT_PERF_MAP, fd, &process->owner);
		read_map(watch, process);
	}
	process->lines_after = MAX(process->lines_after, began);
}

static void poll_process(struct jit_watch *watch, struct jit_process *process, bool thoroughly)
{
	if (!process->is_followed)
		return;
	poll_dump(watch, process);
	process->polls++;
	if (!thoroughly && !process->files[JIT_PERF_MAP].is_open && process->polls > EAGER_POLLS &&
	    process->polls % LAZY_POLL_INTERVAL)
		return;

	const bool is_gone = process->proc_fd < 0 || faccessat(process->proc_fd, "stat", F_OK, 0);

	poll_map(watch, process);
	if (is_gone) {
		poll_dump(watch, process);
		let_go(process);
	}
}

static bool is_worth_storing(const struct jit_file *file)
{
	return file->log.functions.count || file->refusal == JIT_STALE;
}

static bool has_names(const struct jit_process *process)
{
	return is_worth_storing(&process->files[JIT_DUMP]) || is_worth_storing(&process->files[JIT_PERF_MAP]);
}

static struct jit_process *find_process(const struct jit_watch *watch, u32 pid)
{
	return hashmap__get(&watch->by_pid, pid, 0).pointer;
}

static struct jit_process *add_process(struct jit_watch *watch, u32 pid, u64 time)
{
	struct jit_process *process = xcalloc(1, sizeof(*process));
	auto_free char *directory = xasprintf("/proc/%u", pid);

	process->proc_fd = open(directory, O_PATH | O_CLOEXEC);
	if (!jit_owner__inspect(&process->owner, (pid_t)pid))
		process->owner = (struct jit_owner){
			.started_at = watch->started_at, .inner_pid = (pid_t)pid, .root_fd = -1, .tmp_fd = -1
		};
	process->section = (struct jit_section){
		.pid = pid, .uid = process->owner.uid, .first_time = time, .started_at = process->owner.started_at
	};
	process->is_followed = true;
	hashmap__slot(&watch->by_pid, pid, 0)->pointer = process;
	vec_push(&watch->all, process);
	vec_push(&watch->followed, process);
	poll_map(watch, process);
	return process;
}

static int open_dump(const struct jit_process *process, const struct mapping *mapping)
{
	auto_free char *mapped = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
	                                   mapping->start + mapping->length);
	const int fd = jit_owner__open(&process->owner, mapping->path);

	return fd >= 0 ? fd : open_regular(mapped);
}

void jit_watch__mapping(struct jit_watch *watch, const struct mapping *mapping, const struct dso_identity *identity,
                        u64 time)
{
	const bool is_dump = identity->kind == DSO_FILE && is_jit_dump_path(mapping->path);

	if (!is_dump && identity->kind != DSO_JIT)
		return;

	hold_lock(&watch->lock);
	struct jit_process *process = find_process(watch, mapping->pid);

	watch->now = MAX(watch->now, time);
	process = process ? process : add_process(watch, mapping->pid, time);

	struct jit_file *dump = &process->files[JIT_DUMP];
	const int fd = is_dump && !dump->is_open && !dump->log.functions.count ? open_dump(process, mapping) : -1;

	if (fd < 0)
		return;
	jit_file__start(dump, JIT_DUMP, fd, &process->owner);
	poll_dump(watch, process);
	if (!process->is_followed)
		jit_file__close(dump);
}

static void forget(struct jit_watch *watch, struct jit_process *process)
{
	let_go(process);
	hashmap__remove(&watch->by_pid, process->section.pid, 0);
}

void jit_watch__task(struct jit_watch *watch, const struct record *record, u64 time)
{
	const struct task_record *task = (const void *)record;
	const bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
	const bool is_fork = record->type == PERF_RECORD_FORK && task->pid == task->tid && task->pid != task->ppid &&
	                     !(record->misc & PERF_RECORD_MISC_FORK_EXEC);

	if (record->type != PERF_RECORD_EXIT && !is_exec && !is_fork)
		return;

	hold_lock(&watch->lock);

	if (record->type == PERF_RECORD_EXIT && task->pid == task->tid && find_process(watch, task->pid)) {
		find_process(watch, task->pid)->has_exited = true;
		watch->has_leftovers = true;
	}
	if (!is_exec && !is_fork)
		return;

	/* Both records begin with the pid. A new program may be in other namespaces by the time it generates code. */
	struct jit_process *earlier = find_process(watch, task->pid);

	if (earlier)
		forget(watch, earlier);

	/* A child can name new code in memory that it inherited, without any mapping of its own. */
	if (is_fork && find_process(watch, task->ppid))
		add_process(watch, task->pid, time);
}

/* Keeps memory flat however many processes come and go. None of those that are dropped is still followed. */
static void drop_finished(struct jit_watch *watch, bool with_names)
{
	size_t kept = 0;

	vec_for_each(slot, &watch->all) {
		struct jit_process *process = *slot;
		const bool is_current = find_process(watch, process->section.pid) == process;

		if (process->is_followed || (is_current && !process->has_exited) ||
		    (has_names(process) && !with_names)) {
			watch->all.items[kept++] = process;
			continue;
		}
		if (is_current)
			forget(watch, process);
		delete_process(process);
	}
	watch->all.count = kept;
	watch->has_leftovers = false;
}

static void poll_all(struct jit_watch *watch, bool thoroughly)
{
	size_t kept = 0;

	vec_for_each(process, &watch->followed) {
		poll_process(watch, *process, thoroughly);
		if ((*process)->is_followed)
			watch->followed.items[kept++] = *process;
	}
	if (kept < watch->followed.count || watch->has_leftovers)
		drop_finished(watch, false);
	watch->followed.count = kept;
}

void jit_watch__poll(struct jit_watch *watch, u64 now)
{
	hold_lock(&watch->lock);

	watch->now = MAX(watch->now, now);
	poll_all(watch, false);
}

static const struct jit_function *find_function(struct jit_process *process, u64 address, u64 time)
{
	const struct jit_function *function = NULL;

	for (size_t format = 0; format < JIT_FORMAT_COUNT && !function; format++) {
		struct jit_log news = process->files[format].log;

		if (news.functions.count > process->indexed[format]) {
			news.functions.items += process->indexed[format];
			news.functions.count -= process->indexed[format];
			process->indexed[format] += news.functions.count;
			jit_index__take(&process->indexes[format], &news, true);
		}
		function = jit_index__find(&process->indexes[format], address, time ?: UINT64_MAX).function;
	}
	return function;
}

const struct jit_function *jit_watch__find(struct jit_watch *watch, u32 pid, u64 address, u64 time)
{
	hold_lock(&watch->lock);
	struct jit_process *process = find_process(watch, pid);
	const struct jit_function *function = process ? find_function(process, address, time) : NULL;

	if (function || !process || !process->is_followed)
		return function;

	/* The code may be newer than the last look, and some runtimes write their jitdump only as they end. */
	poll_dump(watch, process);
	read_map(watch, process);
	return find_function(process, address, time);
}

void jit_watch__describe(struct jit_watch *watch, struct features *features)
{
	hold_lock(&watch->lock);
	struct outbuf *out = NULL;

	poll_all(watch, true);
	vec_for_each(process, &watch->all) {
		struct jit_section section = (*process)->section;

		for (section.format = 0; section.format < JIT_FORMAT_COUNT; section.format++) {
			const struct jit_file *file = &(*process)->files[section.format];

			if (!is_worth_storing(file))
				continue;
			if (!out) {
				out = features__set(features, FEATURE_JIT_CODE);
				outbuf__put_u32(out, JIT_FORMAT_VERSION);
			}
			jit_section__put(&section, &file->log, out);
		}
	}

	/* The next file has none of their samples. */
	drop_finished(watch, true);
}
