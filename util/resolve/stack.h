/*
 * The one way through a stack. It picks the leaf, marks a cut, expands inlined calls and names each function:
 *
 *	stack_for_each(each, resolver, task, evsel, sample, STACK_INLINES)
 *		use(each.kind, each.function, each.file, each.line, each.frame->dso, each.address);
 */
#pragma once

#include "util/resolve/resolver.h"

enum stack_flags {
	STACK_INLINES = 1, /* without it, a frame is its own function, at the line of the innermost one */
	STACK_MARKED = 2,  /* a stack that lacks its outer frames ends in [cut stack] */
	STACK_SAMPLED = 4, /* it starts at the sampled address, which a precise event takes before the chain */
	STACK_NAMED = 8,   /* frames without a name are left out */
};

void call_chain__reshape(struct call_chain *chain, struct resolver *resolver, const struct task_view *task,
                         const struct sample *sample, u32 flags);

/* Applies the flags, but for STACK_INLINES, to the resolver's latest chain. */
static inline void call_chain__shape(struct call_chain *chain, struct resolver *resolver, const struct task_view *task,
                                     const struct sample *sample, u32 flags)
{
	if (unlikely(chain->length && ((flags & STACK_NAMED) || ((flags & STACK_MARKED) && chain->is_cut) ||
	                               ((flags & STACK_SAMPLED) && chain->entries[0].ip != sample->ip))))
		call_chain__reshape(chain, resolver, task, sample, flags);
}

struct stack_iterator {
	/* The current function. */
	enum frame_kind kind;
	const struct symbol *function; /* NULL when it has no name */
	const char *file;              /* NULL when unknown, or without resolver_options.source_lines */
	u32 line;
	u64 address;
	struct frame *frame; /* has the binary, and the offsets in that and in the outermost function */

	struct resolver *resolver;
	const struct task_view *task;
	const struct chain_entry *next;
	u64 time;
	u32 flags, entries_left;
	u32 functions_left; /* of the current frame, further out */
};

static inline struct stack_iterator stack_iterator__start(struct resolver *resolver, const struct task_view *task,
                                                          const struct evsel *evsel, const struct sample *sample,
                                                          u32 flags)
{
	struct call_chain chain = resolver__chain(resolver, task, evsel, sample);

	call_chain__shape(&chain, resolver, task, sample, flags);
	return (struct stack_iterator){ .resolver = resolver,
		                        .task = task,
		                        .next = chain.entries,
		                        .time = sample->time,
		                        .flags = flags,
		                        .entries_left = chain.length };
}

static inline void stack_iterator__enter(struct stack_iterator *each, struct frame *frame)
{
	if (unlikely(!frame->source_count) && ((each->flags & STACK_INLINES) || each->resolver->options.source_lines))
		resolver__source(each->resolver, frame);
	each->frame = frame;
	each->functions_left = each->flags & STACK_INLINES ? frame->source_count : 1;
}

static inline struct stack_iterator stack_iterator__at(struct resolver *resolver, struct frame *frame, u32 flags)
{
	struct stack_iterator each = { .resolver = resolver, .flags = flags };

	stack_iterator__enter(&each, frame);
	return each;
}

/* Moves on by a whole frame, and leaves the function unset: for those who keep what they made of each frame. */
static inline __attribute__((always_inline)) bool stack_iterator__next_frame(struct stack_iterator *each)
{
	if (!each->entries_left)
		return false;
	each->entries_left--;
	each->address = each->next->ip;
	each->frame = resolver__frame(each->resolver, each->task, *each->next++, each->time);
	return true;
}

/* Moves past the leaf if resolver__function() has a frame for it, and returns that. */
static inline struct frame *stack_iterator__take_function(struct stack_iterator *each, bool wants_inlines,
                                                          u32 *symbol_offset)
{
	struct frame *frame = each->entries_left ? resolver__function(each->resolver, each->task, *each->next,
	                                                              wants_inlines, symbol_offset)
	                                         : NULL;

	if (frame) {
		each->entries_left--;
		each->address = each->next++->ip;
	}
	return frame;
}

static inline bool stack_iterator__next(struct stack_iterator *each)
{
	if (!each->functions_left) {
		if (!stack_iterator__next_frame(each))
			return false;
		stack_iterator__enter(each, each->frame);
	}

	const struct frame *frame = each->frame;
	const u32 index = each->flags & STACK_INLINES ? frame->source_count - each->functions_left : 0;
	const bool has_lines = each->resolver->options.source_lines, is_inlined = --each->functions_left;

	each->kind = is_inlined ? frame_kinds[frame->kind].inlined : frame->kind;
	each->function = is_inlined ? frame->source[index].function : frame->symbol;
	each->file = has_lines ? frame->source[index].file : NULL;
	each->line = has_lines ? frame->source[index].line : 0;
	return true;
}

/* All of these go from the innermost outwards. */
#define stack_for_each(each, ...)                                                                                      \
	for (struct stack_iterator each = stack_iterator__start(__VA_ARGS__); stack_iterator__next(&(each));)
#define stack_for_each_frame(each, ...)                                                                                \
	for (struct stack_iterator each = stack_iterator__start(__VA_ARGS__); stack_iterator__next_frame(&(each));)
#define frame_for_each(each, resolver, frame, flags)                                                                   \
	for (struct stack_iterator each = stack_iterator__at(resolver, frame, flags); stack_iterator__next(&(each));)
