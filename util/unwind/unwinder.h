/* Walks a sample's copy of the user stack. An unwinder is for one thread, and caches what it learns. */
#pragma once

#include "util/event/sample.h"
#include "util/machine/machine.h"

enum unwind_backend {
	UNWINDER_BUILT_IN,
	UNWINDER_LIBUNWIND,
};

enum unwind_end {
	UNWIND_WHOLE,        /* reached the entry point of the program or thread */
	UNWIND_OUT_OF_STACK, /* the copy ended, and the frame-pointer chain did not finish the stack */
	UNWIND_NO_INFO,      /* a file or its unwind information was missing: a later try may get further */
	UNWIND_STUCK,        /* the rules led nowhere */
};

/*
 * The user part of a call chain in its stored form, valid until the next walk: PERF_CONTEXT_USER, the interrupted
 * address, then return addresses. Another marker precedes each later address that is exact, as around a signal
 * frame, and one ends a stack that is not whole.
 */
struct unwound_stack {
	const u64 *ips;
	u32 length;
	enum unwind_end end;
};

/* Fails when the back end cannot be loaded, or cannot walk that machine's stacks. */
int unwinder__check(const char *machine, enum unwind_backend backend, struct error *err);

/* `machine` is the recording's uname machine; NULL means this one's. */
struct unwinder *unwinder__new(const char *machine, enum unwind_backend backend);
void unwinder__delete(struct unwinder *unwinder);

/* The sample must have user registers. The user part of its own chain, if any, continues the stack past the copy. */
struct unwound_stack unwinder__walk(struct unwinder *unwinder, const struct task_view *task,
                                    const struct sample *sample);

/*
 * On arm64 a function that has not stored its return address has no frame record, so a frame-pointer chain skips its
 * caller. Gives that return address, which belongs after the chain's first user entry; zero when none is missing.
 */
u64 unwinder__leaf_caller(struct unwinder *unwinder, const struct task_view *task, const struct sample *sample);

/* The sample with that address in its chain, valid until the unwinder is used again. */
const struct sample *unwinder__mend_chain(struct unwinder *unwinder, const struct task_view *task,
                                          const struct sample *sample);
