/*
 * Runs jobs in parallel and hands them back in the order of submission. The submitting thread is
 * worker 0: it runs jobs too instead of waiting, so with one thread the same code runs inline.
 */
#pragma once

#include "util/base/loops.h"
#include "util/base/threads.h"

typedef void workers_run_fn(void *context, void *job, int worker);

/* It borrows the threads of the pool while it has jobs for them. */
struct workers *workers__new(struct loop_pool *pool, workers_run_fn *run, void *context);

/* Every job must have been collected. */
void workers__delete(struct workers *workers);

/* When it is full, collect a job before submitting another. This bounds the memory in flight. */
bool workers__full(const struct workers *workers);
void workers__submit(struct workers *workers, void *job);

/* The oldest job once it is done. NULL when there is none or, without `wait`, when it is not done yet. */
void *workers__collect(struct workers *workers, bool wait);
