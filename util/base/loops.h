/* Loops that run in parallel, on threads that are kept: starting one takes as long as many a loop. */
#pragma once

#include "util/base/outbuf.h"

/* `threads` includes the caller's. The others start when a loop first needs them. */
struct loop_pool *loop_pool__new(int threads);
void loop_pool__delete(struct loop_pool *pool);
DEFINE_GUARD(loop_pool, loop_pool__delete);

/* In all of these, a NULL pool is the caller's thread alone. */
int loop_pool__threads(const struct loop_pool *pool);

/* `thread` is that helper's own number: at least one, and below loop_pool__threads(). */
typedef void helper_fn(void *context, int thread);

/* Has one of the other threads call `run`, at the latest when the pool is deleted. False if there is none. */
bool loop_pool__call_helper(struct loop_pool *pool, helper_fn *run, void *context);

/* For a helper whose work may never run out: it is to return, so that another call gets its turn. */
bool loop_pool__has_calls(const struct loop_pool *pool);

typedef void loop_fn(void *context, size_t first, size_t end);

/* Calls `run` for each range of `step` indexes below `count`. It may begin loops of its own, if it holds no lock. */
void parallel_for(struct loop_pool *pool, size_t count, size_t step, loop_fn *run, void *context);

/* The same, and returns the largest result, or zero. */
size_t parallel_max(struct loop_pool *pool, size_t count, size_t step,
                    size_t (*measure)(void *context, size_t first, size_t end), void *context);

typedef void format_part_fn(void *context, size_t index, struct outbuf *out);

/* Empties the text, or fails. */
typedef int take_part_fn(void *taker, struct outbuf *text);

/* Writes to standard output. Its taker is a struct error. */
int print_part(void *err, struct outbuf *text);

/* Its taker is the struct outbuf to append to. */
int append_part(void *out, struct outbuf *text);

/* Formats `count` parts in parallel. They are taken one at a time and in order, on any thread, until that fails. */
int parallel_format(struct loop_pool *pool, size_t count, format_part_fn *format, void *context, take_part_fn *take,
                    void *taker);
