#include "util/capture/blocked-threads.h"

#include "arch/arch.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/synthesize.h"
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

static void put_sample(const struct evsel *evsel, const struct blocked_thread *thread, int cpu, struct outbuf *out)
{
	const struct arch *arch = arch__find(NULL);
	const size_t wanted = MIN((size_t)evsel->attr.sample_stack_user, (size_t)(RECORD_MAX_SIZE - ROOM_FOR_FIELDS));
	auto_free u8 *stack = xmalloc(wanted + 1);
	u64 registers[64] = { 0 }, payload[1 + ARRAY_SIZE(thread->call)] = { 0 }; /* after the common fields */
	struct sample sample = { .ip = thread->pc,
		                 .time = thread->time,
		                 .period = 1,
		                 .pid = thread->pid,
		                 .tid = thread->tid,
		                 .cpu = cpu,
		                 .raw = (const u8 *)payload,
		                 .raw_size = sizeof(payload),
		                 .stack = stack };

	memcpy(payload + 1, thread->call, sizeof(thread->call));
	if (evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) {
		const bool is_32_bit = thread->sp <= UINT32_MAX && arch->unwind_abi_32;
		const struct unwind_abi *abi = is_32_bit ? arch->unwind_abi_32 : arch->unwind_abi;

		registers[abi->pc_perf_number] = thread->pc;
		registers[abi->perf_numbers[abi->stack_pointer]] = thread->sp;
		sample.user_regs = (struct sample_regs){ is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
			                                 UINT64_MAX, registers };
		sample.stack_size = (u32)procfs__read_memory(thread->tid, thread->sp, stack, wanted);
	}
	synthesize_user_sample(evsel, &sample, out);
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
