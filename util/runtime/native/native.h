/*
 * A sample holds the top 64 KB of one stack. Once that has cut a stack of a process, the rest is read at the moment of
 * each of its samples: by BPF, or with the thread stopped. So is the second stack of a thread of Go.
 */
#pragma once

#include "util/runtime/stopper.h"

/* What a process's binaries say about how to read it. */
struct native_traits {
	s64 goroutine_offset; /* see find_stacks() */
	bool is_go;
	bool traces_itself; /* as LeakSanitizer does at exit, which fails if there is a tracer */
};

/* traits.c. Fails if the process no longer runs the program of those maps. */
bool native_traits__find(struct native_traits *traits, pid_t pid, const struct maps *maps);

/* stopped.c. native_reader__read() is a read_stopped_fn, whose sample is like the kernel's. */
struct native_reader *native_reader__new(void);
void native_reader__begin(struct native_reader *self, s64 goroutine_offset);
struct thread_reading *native_reader__read(void *context, const struct stopped_thread *thread, struct sample *sample);

/* How many threads it has read since the last call. Any thread may ask. */
u32 native_reader__take_count(struct native_reader *self);
void native_reader__delete(struct native_reader *self);
