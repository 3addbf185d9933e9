/* For the BPF programs that the relay runs: the sampled thread, and sending a reading of it. */
#pragma once

#include "util/bpf/program.bpf.h"

#include <bpf/bpf_core_read.h>

#include "util/bpf/relay-types.h"
#include "util/capture/thread-messages.h"

#define RING_SIZE (16 * 1024 * 1024)
#define MOST_PID_LEVELS 8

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

SETTINGS(struct relay_settings);

MAP(later, PROG_ARRAY, u32, u32, 1);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} messages SEC(".maps");

/* As perf sees it. Zero for a task that it does not see. */
static inline u32 id_of(const struct task_struct *task)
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

static inline u32 process_id_of(const struct task_struct *task)
{
	return id_of(BPF_CORE_READ(task, group_leader));
}

static inline bool is_x86(const struct task_struct *task)
{
	return bpf_core_field_exists(((const struct task_struct___x86 *)task)->thread.fsbase);
}

static inline u64 thread_pointer_of(const struct task_struct *task)
{
	if (is_x86(task))
		return BPF_CORE_READ((const struct task_struct___x86 *)task, thread.fsbase);
	return BPF_CORE_READ((const struct task_struct___arm64 *)task, thread.uw.tp_value);
}

static inline void begin_reading(struct reading_message *message, struct task_struct *task)
{
	*message = (struct reading_message){ MESSAGE_READING, id_of(task), .began = bpf_ktime_get_ns() };
	bpf_probe_read_kernel(&message->sp, sizeof(u64),
	                      (const char *)user_registers_of(task) + (is_x86(task) ? X86_SP : ARM64_SP));
}

static inline struct stack_range pages_of(u64 start, u64 end)
{
	const u64 first = start / STACK_PAGE_SIZE * STACK_PAGE_SIZE;

	return (struct stack_range){ first, start < end ? ALIGN_UP(end - first, STACK_PAGE_SIZE) : 0 };
}

/* The record's other fields can take some of the copy's room. */
static inline struct stack_range pages_past_copy(u64 sp, u64 depth)
{
	return pages_of(sp + (settings.copy_size > STACK_PAGE_SIZE ? settings.copy_size - STACK_PAGE_SIZE : 0),
	                sp + depth);
}

struct page_copy {
	u64 start;
	u32 tid;
};

/* Pages may take only half of the ring, so that they cost no readings. */
static long send_page(u32 index, const struct page_copy *copy)
{
	struct page_message *page = bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA) < RING_SIZE / 2
	                                    ? bpf_ringbuf_reserve(&messages, sizeof(*page), 0)
	                                    : NULL;

	if (!page)
		return 1;
	page->kind = MESSAGE_PAGE;
	page->tid = copy->tid;
	page->address = copy->start + (u64)index * STACK_PAGE_SIZE;

	/* A page that was never used reads as zeros, which it is. */
	bpf_probe_read_user(page->bytes, sizeof(page->bytes), (const void *)page->address);
	bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
	return 0;
}

/* `size` counts what follows the message too. */
static inline __attribute__((always_inline)) void send_reading(struct reading_message *message, u64 size)
{
	message->ended = bpf_ktime_get_ns();
	if (bpf_ringbuf_output(&messages, message, size, BPF_RB_NO_WAKEUP))
		return;
	call_in_loop((u32)(message->own.size / STACK_PAGE_SIZE), send_page,
	             &(struct page_copy){ message->own.start, message->tid }, 0);
	call_in_loop((u32)(message->other.size / STACK_PAGE_SIZE), send_page,
	             &(struct page_copy){ message->other.start, message->tid }, 0);
}

/* Each returns 1, which keeps the sample. */
#define AT_EACH_SAMPLE(function)                                                                                       \
	SEC("perf_event") int on_sample(void *context)                                                                 \
	{                                                                                                              \
		function();                                                                                            \
		bpf_tail_call(context, &later, 0);                                                                     \
		return 1;                                                                                              \
	}                                                                                                              \
	SEC("tracepoint") int on_tracepoint(UNUSED void *context)                                                      \
	{                                                                                                              \
		function();                                                                                            \
		return 1;                                                                                              \
	}                                                                                                              \
	SEC("kprobe") int on_probe(UNUSED void *context)                                                               \
	{                                                                                                              \
		function();                                                                                            \
		return 1;                                                                                              \
	}
