/* Walks the Python frames of the current thread as the kernel takes its sample. */
#include "util/bpf/program.bpf.h"

#include <bpf/bpf_core_read.h>

#include "util/runtime/python/walker.h"

#define RING_SIZE (16 * 1024 * 1024)
#define MOST_PID_LEVELS 8
#define THREADS_WORTH_REMEMBERING 8

/* By their numbers, which the headers of older libraries lack. */
static long (*const call_in_loop)(u32 count, void *function, void *context, u64 flags) = (void *)181;
static long (*const user_registers_of)(void *task) = (void *)175;
static void *(*const current_task)(void) = (void *)158;

/* The loader finds the running kernel's offsets of these fields. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct mm_struct {
	unsigned long start_stack;
};

struct task_struct {
	int pid;
	struct mm_struct *mm;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	u64 self_exec_id;
};

struct task_struct___x86 {
	struct thread_struct___x86 {
		unsigned long fsbase;
	} thread;
};

struct task_struct___arm64 {
	struct thread_struct___arm64 {
		struct {
			unsigned long tp_value;
		} uw;
	} thread;
};
#pragma clang attribute pop

/* In struct pt_regs. */
#define X86_SP 152
#define ARM64_SP 248

SETTINGS(struct python_settings);

MAP(programs, HASH, u32, struct python_program, 8192); /* by pid */
MAP(codes, LRU_HASH, u64, u32, 32768);                 /* the keys of those that were reported */
MAP(threads, LRU_HASH, u32, u64, 4096);                /* by tid: its state, where the search was long */
MAP(walkers, PERCPU_ARRAY, u32, struct python_walker, 1);
MAP(code_messages, PERCPU_ARRAY, u32, struct python_code_message, 1);
MAP(seen, PERCPU_ARRAY, u32, struct seen_objects, 1);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} messages SEC(".maps");

WALKER_INLINE bool python_reading__copy(UNUSED const struct python_reading *reading, void *to, u32 size, u64 address)
{
	return !bpf_probe_read_user(to, size, (const void *)address);
}

WALKER_INLINE bool python_reading__knows_code(UNUSED const struct python_reading *reading, u64 key)
{
	return bpf_map_lookup_elem(&codes, &key);
}

WALKER_INLINE void python_reading__report_code(const struct python_reading *reading)
{
	struct python_code_message *code = reading->code;
	const u64 size =
		offsetof(struct python_code_message, line_bytes) + at_most(code->lines.size, sizeof(code->line_bytes));

	if (!bpf_ringbuf_output(&messages, code, size, BPF_RB_NO_WAKEUP))
		bpf_map_update_elem(&codes, &code->key, &(u32){ 0 }, BPF_ANY);
}

/* As perf sees it. Zero for a task that it does not see. */
static u32 id_of(const struct task_struct *task)
{
	if (!settings.namespace_inode)
		return (u32)BPF_CORE_READ(task, pid);

	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const u32 deepest = BPF_CORE_READ(pid, level);
	const char *number = (const char *)&pid->numbers[0];

	for (u32 level = 0; level <= deepest && level < MOST_PID_LEVELS; level++) {
		if (BPF_CORE_READ((const struct upid *)number, ns, ns.inum) == settings.namespace_inode)
			return (u32)BPF_CORE_READ((const struct upid *)number, nr);
		number += bpf_core_type_size(struct upid);
	}
	return 0;
}

/* perf learns of a fork only later. Until its own exec, a child has its parent's count of them. */
static const struct python_program *program_of(const struct task_struct *task)
{
	const struct task_struct *parent = BPF_CORE_READ(task, real_parent);
	const struct python_program *program =
		bpf_map_lookup_elem(&programs, &(u32){ id_of(BPF_CORE_READ(task, group_leader)) });

	if (program || BPF_CORE_READ(task, self_exec_id) != BPF_CORE_READ(parent, self_exec_id))
		return program;
	return bpf_map_lookup_elem(&programs, &(u32){ id_of(BPF_CORE_READ(parent, group_leader)) });
}

static long search(UNUSED u32 index, const struct python_reading *reading)
{
	return !python_reading__search(reading);
}

static long step(UNUSED u32 index, const struct python_reading *reading)
{
	return !python_reading__step(reading);
}

/* Pages may take only half of the ring, so that they cost no walks. */
static long copy_page(u32 index, const struct python_reading *reading)
{
	const struct python_walk_message *walk = &reading->walker->walk;
	struct python_page_message *page = bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA) < RING_SIZE / 2
	                                           ? bpf_ringbuf_reserve(&messages, sizeof(*page), 0)
	                                           : NULL;

	if (!page)
		return 1;
	page->kind = PYTHON_STACK_PAGE;
	page->tid = walk->tid;
	page->address = walk->stack_start + (u64)index * STACK_PAGE_SIZE;

	/* A page that was never used reads as zeros, which it is. */
	bpf_probe_read_user(page->bytes, sizeof(page->bytes), (const void *)page->address);
	bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
	return 0;
}

static void walk_current_thread(void)
{
	struct task_struct *task = current_task();
	const struct python_program *program = program_of(task);

	if (!program)
		return;

	struct python_reading reading = { bpf_map_lookup_elem(&walkers, &(u32){ 0 }),
		                          bpf_map_lookup_elem(&code_messages, &(u32){ 0 }),
		                          bpf_map_lookup_elem(&seen, &(u32){ 0 }), NULL };
	struct python_walker *walker = reading.walker;
	const bool is_x86 = bpf_core_field_exists(((struct task_struct___x86 *)task)->thread.fsbase);

	if (!walker || !reading.code || !reading.seen)
		return;
	walker->walk.began = bpf_ktime_get_ns();
	walker->walk.tid = id_of(task);
	walker->program = *program;
	if (is_x86)
		walker->thread_pointer = BPF_CORE_READ((struct task_struct___x86 *)task, thread.fsbase);
	else
		walker->thread_pointer = BPF_CORE_READ((struct task_struct___arm64 *)task, thread.uw.tp_value);
	bpf_probe_read_kernel(&walker->walk.sp, sizeof(u64),
	                      (const char *)user_registers_of(task) + (is_x86 ? X86_SP : ARM64_SP));
	python_reading__begin(&reading);

	const u64 *thread = bpf_map_lookup_elem(&threads, &walker->walk.tid);

	if ((!thread || !python_reading__take_thread(&reading, *thread)) &&
	    call_in_loop(MOST_PYTHON_THREADS, search, &reading, 0) > THREADS_WORTH_REMEMBERING && walker->frame)
		bpf_map_update_elem(&threads, &walker->walk.tid, &walker->thread, BPF_ANY);
	if (!walker->frame)
		return;
	call_in_loop(2 * MOST_PYTHON_FRAMES, step, &reading, 0);

	/* The record's other fields can take some of the copy's room. */
	const u64 depth = python_walker__stack_depth(walker, BPF_CORE_READ(task, mm, start_stack));
	const u64 copied = settings.copy_size > STACK_PAGE_SIZE ? settings.copy_size - STACK_PAGE_SIZE : 0;

	walker->walk.stack_start = (walker->walk.sp + copied) / STACK_PAGE_SIZE * STACK_PAGE_SIZE;
	if (depth > copied)
		walker->walk.stack_size =
			(u32)ALIGN_UP(walker->walk.sp + depth - walker->walk.stack_start, STACK_PAGE_SIZE);
	walker->walk.ended = bpf_ktime_get_ns();
	if (!bpf_ringbuf_output(&messages, &walker->walk,
	                        sizeof(walker->walk) +
	                                at_most(walker->walk.count, MOST_PYTHON_FRAMES) * sizeof(*walker->frames),
	                        BPF_RB_NO_WAKEUP))
		call_in_loop(walker->walk.stack_size / STACK_PAGE_SIZE, copy_page, &reading, 0);
}

/* Each returns 1, which keeps the sample. */
#define PROGRAM(name, section)                                                                                         \
	SEC(section) int name(UNUSED void *context)                                                                    \
	{                                                                                                              \
		walk_current_thread();                                                                                 \
		return 1;                                                                                              \
	}

PROGRAM(on_sample, "perf_event")
PROGRAM(on_tracepoint, "tracepoint")
PROGRAM(on_probe, "kprobe")
