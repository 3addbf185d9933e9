/* The stacks from which a function was called, each with the durations of those calls. */
#pragma once

#include "util/base/interner.h"
#include "util/base/statistics.h"
#include "util/session/session.h"

/* It has no padding, so equal stacks have equal bytes. */
struct calling_frame {
	const struct dso *dso;
	const struct symbol *function;
	const char *file;
	u64 offset; /* only of code without a name */
	u32 line, kind;
};

/* Who made a call. */
struct call_maker {
	s32 pid, tid;
	char comm[16];
};

struct call_maker call_maker_of(const struct event *event, const struct sample *sample);

struct calling_stack {
	u32 id;
	struct accumulator durations;
	struct call_maker slowest;
};

/* A zeroed one is empty. It holds on to the session's symbols. */
struct calling_stacks {
	struct interner frames;
	VEC(struct calling_stack) all; /* by id */
	VEC(struct calling_frame) newest;
};

/* Reads a sample's stack. A `skipped_caller` that is not zero goes after its first frame. */
void calling_stacks__read(struct calling_stacks *stacks, struct worker *worker, const struct event *event,
                          const struct sample *sample, u64 skipped_caller);
bool calling_stacks__newest_is_cut(const struct calling_stacks *stacks);

/* Lets the stack that was read go on as an earlier one, from where a return probe cut it. */
void calling_stacks__continue(struct calling_stacks *stacks, u32 outer);

/* The id of the stack that was read. */
u32 calling_stacks__keep(struct calling_stacks *stacks);
void calling_stacks__count(struct calling_stacks *stacks, u32 id, const struct call_maker *thread, u64 ns);

/* Does all of that for a recording whose samples are calls. */
struct consumer calling_stacks__consumer(struct calling_stacks *stacks);

/* Those with the slowest calls. No more can be counted after this. */
void calling_stacks__format(struct calling_stacks *stacks, size_t most, u64 unit_ns, struct outbuf *out);
void calling_stacks__free(struct calling_stacks *stacks);
