/* Starting threads, and how many. */
#pragma once

#include <pthread.h>

#include "util/base/base.h"

#define MAX_WORKERS 256

/* The threads to use for `--jobs requested`; 0 asks for the default. */
int workers__count(int requested);

/* Starts a thread that takes no asynchronous signals. Returns 0 or an errno. */
int start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* The same for one that is to work beside the caller at once. It begins on another CPU. */
int start_helper(pthread_t *thread, void *(*run)(void *), void *argument);
