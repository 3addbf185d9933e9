/*
 * CPython's frames are on the heap, so they are read at the moment of each sample: by BPF, or with the thread stopped.
 * Both report the same messages. A walk waits here until its sample is unwound, and then joins that stack.
 */
#pragma once

#include "arch/arch.h"
#include "util/base/workers.h"
#include "util/runtime/memory.h"
#include "util/runtime/python/messages.h"
#include "util/runtime/runtime.h"

struct python_image {
	struct python_program program;
	u64 loop, loop_size; /* _PyEval_EvalFrameDefault */
	u32 references;
	struct hashmap codes; /* by key */
	struct arena arena;
};

/* A code object. Its lines are by the offsets at which their bytecode ends. */
struct python_code {
	const struct table_function *function; /* NULL for one that Python itself hides */
	u32 count;
	struct python_line {
		u32 end, number;
	} lines[];
};

struct python_walk {
	u64 began, ended, sp;
	u64 loop, loop_size;
	bool has_places, is_whole;

	/* The part of the stack that the kernel's copy lacks. */
	u64 stack_start;
	u8 *stack;
	u32 stack_size, stack_room;

	u32 count;
	struct placed_frame {
		u64 slot;
		u32 native_place;
	} * frames; /* they follow the walk */
};

struct python {
	struct runtime_host *host;
	struct runtime_table table;
	struct python_probe *probe;

	pthread_mutex_t lock;  /* for the rest, and for each image's codes */
	struct hashmap images; /* by serial */
	u32 last_serial;
	struct hashmap walks; /* by tid, each in the order of time */
	size_t walk_bytes;
	u64 passed;            /* no sample before this time is left */
	struct outbuf samples; /* of stopped threads, in the order of time */
	struct python_splicer *splicers[MAX_WORKERS];
};

/* A field of /proc/PID/stat. */
#define STAT_STACK_TOP 28

static inline bool sample__stack_pointer(const struct sample *sample, u64 *sp)
{
	const struct unwind_abi *abi = arch__find(NULL)->unwind_abi;

	return sample_regs__get(&sample->user_regs, abi->perf_numbers[abi->stack_pointer], sp);
}

/* layout.c. The error completes "Its functions have no names, because ". */
int python_image__read(struct python_image *image, const struct runtime_binary *binary, struct error *err);

/* code.c. Call it with the lock held. */
void python_image__add_code(struct python_image *image, struct dso *table, const struct python_code_message *message);
u32 python_code__line(const struct python_code *code, u32 offset);

/* walks.c. The first two need the lock. A walk's times must be in the samples' clock. NULL if it is dropped. */
struct python_walk *python__add_walk(struct python *python, const struct python_walk_message *message,
                                     const struct python_frame *frames);
void python__add_page(struct python *python, const struct python_page_message *page);

/* A copy, whose frames and stack stay until python__drop_walks(). */
bool python__find_walk(struct python *python, pid_t tid, u64 time, u64 sp, struct python_walk *walk);
void python__drop_walks(struct python *python, u64 before);

/* splice.c */
struct unwound_stack python__splice(struct python *python, int worker, struct unwinder *unwinder,
                                    const struct task_view *task, const struct sample *sample);
void python_splicer__delete(struct python_splicer *self);

/* probe.c: the way by BPF. python_probe__follow() fails where that cannot serve the process. */
struct python_probe *python_probe__new(struct python *python, bool is_expected);
bool python_probe__follow(struct python_probe *self, pid_t pid, const struct python_program *program);
void python_probe__leave(struct python_probe *self, pid_t pid);
void python_probe__poll(struct python_probe *self);
void python_probe__delete(struct python_probe *self);

/* stopper.c: the way by ptrace. It says why when it fails. */
struct python_stopper *python_stopper__new(struct python *python, struct python_image *image, pid_t pid);
bool python_stopper__replaces(struct python_stopper *self, const struct evsel *evsel, pid_t tid, u64 time);
bool python_stopper__seize(struct python_stopper *self);
void python_stopper__let_go(struct python_stopper *self);
void python_stopper__delete(struct python_stopper *self);

/* stopped.c: reads one stopped thread, and adds its walk. Without that, it has no stack either. */
struct stopped_thread {
	pid_t tid;
	u64 sp, thread_pointer, first_stack_top;
	u32 copy_size; /* for a stack whose top is not known */
};

struct python_reader *python_reader__new(struct python *python, struct python_image *image);
void python_reader__read(struct python_reader *self, const struct stopped_thread *thread);

/* Adds what was read, for the samples between those times. It needs the lock. */
bool python_reader__add_walk(struct python_reader *self, u64 began, u64 ended);
void python_reader__delete(struct python_reader *self);
