/* Walks a sample's copy of the user stack. An unwinder is for one thread, and caches what it learns. */
#pragma once

#include "util/event/sample.h"
#include "util/machine/machine.h"

enum unwind_backend {
	UNWINDER_BUILT_IN,
	UNWINDER_LIBUNWIND,
};

/* Recordings store these numbers; see unwound_stack__store(). */
enum unwind_end {
	UNWIND_WHOLE,        /* reached the entry point of the program or thread */
	UNWIND_STUCK,        /* the rules led nowhere */
	UNWIND_OUT_OF_STACK, /* the copy ended, and the frame-pointer chain did not finish the stack */
	UNWIND_NO_INFO,      /* a file or its unwind information was missing: a later try may get further */
	UNWIND_NOT_COPIED,   /* there was no copy, and the frame-pointer chain did not finish the stack */
	UNWIND_UNTOUCHED,    /* as UNWIND_OUT_OF_STACK, but the copy ended early, at a page that was not in memory */
	UNWIND_OTHER_STACK,  /* Go switched stacks there, and the frame-pointer chain did not finish the other one */
	UNWIND_END_COUNT,
};

struct chain_entry {
	u64 ip;
	u8 cpumode;
	bool is_return; /* otherwise the address is exact: where the code was interrupted, as around a signal frame */

	/*
	 * The frame's part of the stack reaches from here to the next entry's, in bytes above the sampled stack
	 * pointer. A runtime places its own frames by that. It is empty where it is not known, as in a stored chain.
	 */
	u32 stack_offset;
};

/* A chain of this length fits a record. */
#define LONGEST_CHAIN 8000

/* The user part of a stack, leaf first. Valid until the next walk. */
struct unwound_stack {
	const struct chain_entry *entries;
	u32 length;
	enum unwind_end end;
};

/*
 * Its stored form, in at most `room` words. PERF_CONTEXT_USER precedes each exact address, and ends a cut stack as many
 * times as the number of its `end`. Returns the number of words.
 */
u32 unwound_stack__store(const struct unwound_stack *stack, unaligned_u64 *words, size_t room);

/* Fails when the back end cannot be loaded, or cannot walk that machine's stacks. */
int unwinder__check(const char *machine, enum unwind_backend backend, struct error *err);

/* `machine` is the recording's uname machine; NULL means this one's. */
struct unwinder *unwinder__new(const char *machine, enum unwind_backend backend);
void unwinder__delete(struct unwinder *unwinder);

enum runtime_step {
	RUNTIME_HAS_NO_FRAME,   /* and has changed nothing */
	RUNTIME_REACHED_CALLER, /* the walk is at a return address in native code, which is not in the chain yet */
	RUNTIME_LEFT_COPY,
	RUNTIME_IS_STUCK,
};

struct walk;

/* A runtime that knows its own generated code. It gets the walk at such a frame, which is the last in the chain. */
struct runtime_code {
	enum runtime_step (*step_out)(void *context, struct walk *walk);
	void *context;
};

/* For the walks that follow; a zeroed one is none. */
void unwinder__set_runtime(struct unwinder *unwinder, struct runtime_code runtime);

/* Of a sample of this machine. */
bool sample__stack_pointer(const struct sample *sample, u64 *sp);

struct stack_piece {
	u64 start;
	const u8 *bytes;
	u32 size;
};

/* What was read of a thread at the moment of its sample, beside the kernel's copy. Either may be empty. */
struct stack_pieces {
	struct stack_piece own;   /* continues that copy */
	struct stack_piece other; /* the stack that Go switched from */
};

/* What the processes offer while they are being recorded. A zeroed one is nothing. */
struct stack_source {
	bool is_running;

	/* Optional. It gets each sample whose copy lacks a part of the stack. */
	bool (*find)(void *context, const struct task_view *task, const struct sample *sample,
	             struct stack_pieces *pieces);
	void *context;
};

void unwinder__set_source(struct unwinder *unwinder, struct stack_source source);

/* The sample must have user registers. The user part of its own chain, if any, continues the stack past the copy. */
struct unwound_stack unwinder__walk(struct unwinder *unwinder, const struct task_view *task,
                                    const struct sample *sample);

/* The same with these pieces, in place of the source's. */
struct unwound_stack unwinder__walk_with(struct unwinder *unwinder, const struct task_view *task,
                                         const struct sample *sample, const struct stack_pieces *pieces);

/*
 * On arm64 a function that has not stored its return address has no frame record, so a frame-pointer chain skips its
 * caller. Gives that return address, which belongs after the chain's first user entry; zero when none is missing.
 */
u64 unwinder__leaf_caller(struct unwinder *unwinder, const struct task_view *task, const struct sample *sample);

/* The sample with that address in its chain, valid until the unwinder is used again. */
const struct sample *unwinder__mend_chain(struct unwinder *unwinder, const struct task_view *task,
                                          const struct sample *sample);
