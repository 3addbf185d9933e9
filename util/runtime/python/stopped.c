/* The walker on a thread that is stopped, and so waits for every system call that is made here. */
#include "util/runtime/python/python.h"
#include "util/runtime/python/walker.h"

struct python_reader {
	struct python *python;
	struct python_image *image;
	struct process_memory memory;
	struct python_walker walker;
	struct python_code_message code;
	struct seen_objects seen;
};

WALKER_INLINE bool python_reading__copy(const struct python_reading *reading, void *to, u32 size, u64 address)
{
	return process_memory__read(&((struct python_reader *)reading->context)->memory, address, to, size);
}

WALKER_INLINE bool python_reading__knows_code(const struct python_reading *reading, u64 key)
{
	const struct python_reader *self = reading->context;

	hold_lock(&self->python->lock);
	return hashmap__get(&self->image->codes, key, 0).pointer;
}

WALKER_INLINE void python_reading__report_code(const struct python_reading *reading)
{
	const struct python_reader *self = reading->context;

	hold_lock(&self->python->lock);
	python_image__add_code(self->image, self->python->table.dso, reading->code);
}

struct python_reader *python_reader__new(struct python *python, struct python_image *image)
{
	struct python_reader *self = xcalloc(1, sizeof(*self));

	self->python = python;
	self->image = image;
	self->walker.program = image->program;
	return self;
}

struct thread_reading *python_reader__read(struct python_reader *self, const struct stopped_thread *thread)
{
	struct python_walker *walker = &self->walker;
	const struct python_reading reading = { walker, &self->code, &self->seen, self };

	self->memory.pid = thread->tid;
	process_memory__refresh(&self->memory);
	walker->thread_pointer = thread->thread_pointer;
	walker->walk.head = (struct reading_message){ .tid = (u32)thread->tid, .sp = thread->sp };
	walker->walk.head.own = (struct stack_range){ thread->sp, depth_of_stack(thread->sp, thread->thread_pointer,
		                                                                 thread->first_stack_top)
		                                                          ?: thread->copy_size };
	python_reading__begin(&reading);
	for (u32 i = 0; i < MOST_PYTHON_THREADS && python_reading__search(&reading); i++)
		;
	for (u32 i = 0; i < 2 * MOST_PYTHON_FRAMES && python_reading__step(&reading); i++)
		;

	struct thread_reading *made = python__new_reading(self->python, &walker->walk, walker->frames);

	kept_piece__fill(&made->own, thread->tid);
	return made;
}

void python_reader__delete(struct python_reader *self)
{
	process_memory__free(&self->memory);
	free(self);
}
