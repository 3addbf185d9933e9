/*
 * CPython's frames are on the heap, so they are read at the moment of each sample: by BPF, or with the thread stopped.
 * Both report the same messages. A walk waits here until its sample is unwound, and then joins that stack.
 */
#pragma once

#include "util/base/threads.h"
#include "util/runtime/memory.h"
#include "util/runtime/python/messages.h"
#include "util/runtime/stopper.h"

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

/* The extra of a reading. */
struct python_walk {
	u64 loop, loop_size;
	bool has_places, is_whole;
	u32 count;
	struct placed_frame {
		u64 slot;
		u32 native_place;
	} frames[];
};

struct python {
	struct runtime_host *host;
	struct runtime_table table;
	struct bpf_loader *probe;
	bool tried_probe;
	struct readings readings;
	struct python_splicer *splicers[MAX_WORKERS];

	pthread_mutex_t lock;  /* for the rest, and for each image's codes */
	struct hashmap images; /* by serial */
	u32 last_serial;
};

/* layout.c. The error completes "Its functions have no names, because ". */
int python_image__read(struct python_image *image, const struct runtime_binary *binary, struct error *err);

/* code.c. Call it with the lock held. */
void python_image__add_code(struct python_image *image, struct dso *table, const struct python_code_message *message);
u32 python_code__line(const struct python_code *code, u32 offset);

/* walks.c. NULL if the walk's image is gone. */
struct thread_reading *python__new_reading(struct python *python, const struct python_walk_message *message,
                                           const struct python_frame *frames);

/* A bpf_message_fn for a struct python. */
int python__take_message(void *context, void *bytes, size_t size);

/* splice.c */
struct unwound_stack python__splice(struct python *python, int worker, struct unwinder *unwinder,
                                    const struct task_view *task, const struct sample *sample);
void python_splicer__delete(struct python_splicer *self);

/* stopped.c: reads a thread that is not running. The reading has all of its stack, and no times yet. */
struct python_reader *python_reader__new(struct python *python, struct python_image *image);
struct thread_reading *python_reader__read(struct python_reader *self, const struct stopped_thread *thread);
void python_reader__delete(struct python_reader *self);
