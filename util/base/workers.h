/*
 * A pool that runs jobs in parallel and hands them back in the order of submission. The submitting thread is
 * worker 0: it runs jobs too instead of waiting, so with one thread the same code runs inline.
 */
#pragma once

#include <pthread.h>

#include "util/base/base.h"

#define MAX_WORKERS 256

typedef void workers_run_fn(void *context, void *job, int worker);

struct workers *workers__new(int threads, workers_run_fn *run, void *context);

/* Every job must have been collected. */
void workers__delete(struct workers *workers);

/* When it is full, collect a job before submitting another. This bounds the memory in flight. */
bool workers__full(const struct workers *workers);
void workers__submit(struct workers *workers, void *job);

/* The oldest job once it is done. NULL when there is none or, without `wait`, when it is not done yet. */
void *workers__collect(struct workers *workers, bool wait);

/* The threads to use for `--jobs requested`; 0 asks for the default. */
int workers__count(int requested);

/* Starts a thread that takes no asynchronous signals. Returns 0 or an errno. */
int start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* The same for one that is to work beside the caller at once. It begins on another CPU. */
int start_helper(pthread_t *thread, void *(*run)(void *), void *argument);
