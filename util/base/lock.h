/* A scope guard for a mutex. */
#pragma once

#include <pthread.h>

static inline void unlock_pointee(pthread_mutex_t *const *held)
{
	pthread_mutex_unlock(*held);
}

/* Locks it until the end of the block. */
#define hold_lock(mutex)                                                                                               \
	__attribute__((cleanup(unlock_pointee), unused)) pthread_mutex_t *const held_lock =                            \
		(pthread_mutex_lock(mutex), (mutex))
