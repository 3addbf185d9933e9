#include "util/capture/blocked-threads.h"

#include <sys/uio.h>

#include "arch/arch.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/sample.h"
#include "util/sys/procfs.h"

/* What a sample needs beside its dump. */
#define ROOM_FOR_FIELDS 512

struct blocked_thread {
	pid_t pid, tid;
	u64 time, sp, pc;
	u64 call[7]; /* its number and arguments */
};

/* The line is "running", or has any call and ends with the two registers. */
static bool find_blocked(struct blocked_thread *thread)
{
	auto_free char *line = read_linef("/proc/%d/syscall", thread->tid);
	char *pc = line ? strrchr(line, ' ') : NULL;
	struct task_status status;

	if (!pc || !procfs__status(thread->tid, &status) || status.zombie)
		return false;
	*pc++ = '\0';
	thread->pid = status.tgid;

	const char *sp = strrchr(line, ' ');
	char *rest = line;

	for (size_t i = 0; i < ARRAY_SIZE(thread->call); i++)
		thread->call[i] = strtoull(rest, &rest, 0);

	return sp && parse_u64(sp + 1, &thread->sp) && parse_u64(pc, &thread->pc) && thread->pc;
}

static void put_dump(const struct perf_event_attr *attr, const struct blocked_thread *thread, struct outbuf *out)
{
	const struct arch *arch = arch__find(NULL);
	const bool is_32_bit = thread->sp <= UINT32_MAX && arch->unwind_abi_32;
	const struct unwind_abi *abi = is_32_bit ? arch->unwind_abi_32 : arch->unwind_abi;
	const size_t wanted = MIN((size_t)attr->sample_stack_user, (size_t)(RECORD_MAX_SIZE - ROOM_FOR_FIELDS) / 8 * 8);
	auto_free u8 *stack = xmalloc(wanted);
	const ssize_t copied = process_vm_readv(thread->tid, &(struct iovec){ stack, wanted }, 1,
	                                        &(struct iovec){ (void *)(uintptr_t)thread->sp, wanted }, 1, 0);
	const u64 size = copied > 0 ? (u64)copied / 8 * 8 : 0;

	outbuf__put_u64(out, is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
	for (u8 number = 0; number < 64; number++) {
		if (attr->sample_regs_user & BIT(number))
			outbuf__put_u64(out, number == abi->pc_perf_number                     ? thread->pc
			                     : number == abi->perf_numbers[abi->stack_pointer] ? thread->sp
			                                                                       : 0);
	}
	outbuf__put_u64(out, size);
	outbuf__put(out, stack, size);
	if (size)
		outbuf__put_u64(out, size);
}

static void put_sample(const struct evsel *evsel, const struct blocked_thread *thread, int cpu, struct outbuf *out)
{
	const u64 type = evsel->attr.sample_type, chain[] = { 2, (u64)PERF_CONTEXT_USER, thread->pc };
	const size_t start = record__begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	outbuf__put_u64(out, evsel->ids.items[0]);
	outbuf__put_u64(out, thread->pc);
	outbuf__put_u32(out, (u32)thread->pid);
	outbuf__put_u32(out, (u32)thread->tid);
	outbuf__put_u64(out, thread->time);
	if (type & PERF_SAMPLE_CPU) {
		outbuf__put_u32(out, (u32)cpu);
		outbuf__put_u32(out, 0);
	}
	outbuf__put_u64(out, 1);
	outbuf__put(out, chain, sizeof(chain));
	if (type & PERF_SAMPLE_RAW) {
		outbuf__put_u32(out, sizeof(u64) + sizeof(thread->call) + sizeof(u32));
		outbuf__put_u64(out, 0); /* the common fields */
		outbuf__put(out, thread->call, sizeof(thread->call));
		outbuf__put_u32(out, 0);
	}
	if (type & PERF_SAMPLE_STACK_USER)
		put_dump(&evsel->attr, thread, out);
	else if (type & PERF_SAMPLE_REGS_USER)
		outbuf__put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	record__end(out, start);
}

void synthesize_blocked_threads(const struct evsel *evsel, int syscall, const struct target *target, struct outbuf *out)
{
	auto_vec int_vec tids = { 0 };

	target__threads(target, &tids);
	vec_for_each(tid, &tids) {
		/* The time comes first, so that a thread that wakes meanwhile wakes after it. */
		struct blocked_thread thread = { .tid = *tid, .time = clock_ns(evsel->attr.clockid) };

		if (*tid > 0 && evsel->ids.count && find_blocked(&thread) &&
		    (syscall == ANY_SYSCALL || thread.call[0] == (u64)syscall))
			put_sample(evsel, &thread, target->cpus.items[0], out);
	}
}
