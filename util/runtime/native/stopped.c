/* Takes a sample of a stopped thread, which waits for every system call that is made here. */
#include "arch/arch.h"
#include "util/runtime/memory.h"
#include "util/runtime/native/native.h"
#include "util/runtime/native/stacks.h"
#include "util/sys/procfs.h"

/* It leaves room in a record for the chain and the registers. */
#define LARGEST_COPY (62 * KIB)

struct native_reader {
	s64 goroutine_offset;
	struct process_memory memory;
	u32 count;
	u64 stack_start, stack_size;
	u8 stack[LARGEST_COPY];
	u64 callers[PERF_MAX_STACK_DEPTH - 1];
};

static u64 stack_word(void *context, u64 address)
{
	struct native_reader *self = context;
	const u64 at = address - self->stack_start;

	if (at < self->stack_size && self->stack_size - at >= sizeof(u64))
		return load_u64(self->stack + at);
	return process_memory__number(&self->memory, address, sizeof(u64));
}

struct native_reader *native_reader__new(void)
{
	return xcalloc(1, sizeof(struct native_reader));
}

void native_reader__begin(struct native_reader *self, s64 goroutine_offset)
{
	self->goroutine_offset = goroutine_offset;
	self->count = 0;
}

static u32 follow_frame_pointers(struct native_reader *self, u64 record)
{
	u32 count = 0;

	for (; record && count < ARRAY_SIZE(self->callers); record = stack_word(self, record), count++) {
		self->callers[count] = stack_word(self, record + sizeof(u64));
		if (!self->callers[count] || is_context_marker(self->callers[count]))
			break;
	}
	return count;
}

struct thread_reading *native_reader__read(void *context, const struct stopped_thread *thread, struct sample *sample)
{
	const struct unwind_abi *abi = arch__find(NULL)->unwind_abi;
	struct native_reader *self = context;

	__atomic_add_fetch(&self->count, 1, __ATOMIC_RELAXED);
	self->memory.pid = thread->tid;
	self->stack_size = 0;
	process_memory__refresh(&self->memory);

	const struct thread_stacks stacks =
		find_stacks(self, self->goroutine_offset, thread->sp, thread->thread_pointer, thread->first_stack_top);
	const u64 wanted =
		MIN(MIN(thread->copy_size, LARGEST_COPY), ALIGN_UP(stacks.depth ?: LARGEST_COPY, sizeof(u64)));

	self->stack_start = thread->sp;
	self->stack_size = procfs__read_memory(thread->tid, thread->sp, self->stack, wanted);
	sample->stack = self->stack;
	sample->stack_size = (u32)self->stack_size;
	sample->chain = self->callers;
	sample->chain_length =
		follow_frame_pointers(self, sample->user_regs.values[abi->perf_numbers[abi->frame_pointer]]);

	struct thread_reading *reading = thread_reading__new(
		&(struct reading_message){ .sp = thread->sp,
	                                   .own = { thread->sp + wanted, MAX(stacks.depth, wanted) - wanted },
	                                   .other = { stacks.other_start, stacks.other_end - stacks.other_start } },
		0);

	kept_piece__fill(&reading->own, thread->tid);
	kept_piece__fill(&reading->other, thread->tid);
	return reading;
}

u32 native_reader__take_count(struct native_reader *self)
{
	return __atomic_exchange_n(&self->count, 0, __ATOMIC_RELAXED);
}

void native_reader__delete(struct native_reader *self)
{
	if (!self)
		return;
	process_memory__free(&self->memory);
	free(self);
}
