#include "util/capture/sleepers.h"

#include <sys/uio.h>

#include "arch/arch.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/sample.h"
#include "util/sys/procfs.h"

/* What a sample needs beside its dump. */
#define ROOM_FOR_FIELDS 512

struct sleeper {
	pid_t pid, tid;
	u64 time, sp, pc;
};

/* The line is "running", or ends with the two registers. */
static bool find_sleeper(struct sleeper *sleeper)
{
	auto_free char *line = read_linef("/proc/%d/syscall", sleeper->tid);
	char *pc = line ? strrchr(line, ' ') : NULL;
	struct task_status status;

	if (!pc || !procfs__status(sleeper->tid, &status) || status.zombie)
		return false;
	*pc++ = '\0';
	sleeper->pid = status.tgid;

	const char *sp = strrchr(line, ' ');

	return sp && parse_u64(sp + 1, &sleeper->sp) && parse_u64(pc, &sleeper->pc) && sleeper->pc;
}

static void put_dump(const struct perf_event_attr *attr, const struct sleeper *sleeper, struct outbuf *out)
{
	const struct arch *arch = arch__find(NULL);
	const bool is_32_bit = sleeper->sp <= UINT32_MAX && arch->unwind_abi_32;
	const struct unwind_abi *abi = is_32_bit ? arch->unwind_abi_32 : arch->unwind_abi;
	const size_t wanted = MIN((size_t)attr->sample_stack_user, (size_t)(RECORD_MAX_SIZE - ROOM_FOR_FIELDS) / 8 * 8);
	auto_free u8 *stack = xmalloc(wanted);
	const ssize_t copied = process_vm_readv(sleeper->tid, &(struct iovec){ stack, wanted }, 1,
	                                        &(struct iovec){ (void *)(uintptr_t)sleeper->sp, wanted }, 1, 0);
	const u64 size = copied > 0 ? (u64)copied / 8 * 8 : 0;

	outbuf__put_u64(out, is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
	for (u8 number = 0; number < 64; number++) {
		if (attr->sample_regs_user & BIT(number))
			outbuf__put_u64(out, number == abi->pc_perf_number                     ? sleeper->pc
			                     : number == abi->perf_numbers[abi->stack_pointer] ? sleeper->sp
			                                                                       : 0);
	}
	outbuf__put_u64(out, size);
	outbuf__put(out, stack, size);
	if (size)
		outbuf__put_u64(out, size);
}

static void put_sample(const struct evsel *evsel, const struct sleeper *sleeper, int cpu, struct outbuf *out)
{
	const u64 type = evsel->attr.sample_type, chain[] = { 2, (u64)PERF_CONTEXT_USER, sleeper->pc };
	const size_t start = record__begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	outbuf__put_u64(out, evsel->ids.items[0]);
	outbuf__put_u64(out, sleeper->pc);
	outbuf__put_u32(out, (u32)sleeper->pid);
	outbuf__put_u32(out, (u32)sleeper->tid);
	outbuf__put_u64(out, sleeper->time);
	if (type & PERF_SAMPLE_CPU) {
		outbuf__put_u32(out, (u32)cpu);
		outbuf__put_u32(out, 0);
	}
	outbuf__put_u64(out, 1);
	outbuf__put(out, chain, sizeof(chain));
	if (type & PERF_SAMPLE_STACK_USER)
		put_dump(&evsel->attr, sleeper, out);
	record__end(out, start);
}

void synthesize_sleepers(const struct evsel *evsel, const struct target *target, struct outbuf *out)
{
	int_vec tids = { 0 };

	target__threads(target, &tids);
	vec_for_each(tid, &tids) {
		/* The time comes first, so that a thread that wakes meanwhile wakes after it. */
		struct sleeper sleeper = { .tid = *tid, .time = clock_ns(evsel->attr.clockid) };

		if (*tid > 0 && evsel->ids.count && find_sleeper(&sleeper))
			put_sample(evsel, &sleeper, target->cpus.items[0], out);
	}
	vec_free(&tids);
}
