#include "util/base/threads.h"

#include <sched.h>
#include <signal.h>

/* The serial stage feeds about this many workers; more only cost memory. */
#define DEFAULT_THREAD_LIMIT 8

static int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	static const int synchronous[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };
	sigset_t blocked, previous;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(synchronous); i++)
		sigdelset(&blocked, synchronous[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &previous);

	const int result = pthread_create(thread, attributes, run, argument);

	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return result;
}

int start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	return create(thread, NULL, run, argument);
}

/* The scheduler often queues a new thread behind its creator, where it waits for milliseconds. */
int start_helper(pthread_t *thread, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	cpu_set_t allowed, others;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < 2)
		return start_thread(thread, run, argument);
	others = allowed;
	CPU_CLR(sched_getcpu(), &others);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);

	const int result = create(thread, &attributes, run, argument);

	pthread_attr_destroy(&attributes);
	if (result)
		return start_thread(thread, run, argument);
	pthread_setaffinity_np(*thread, sizeof(allowed), &allowed);
	return 0;
}

int workers__count(int requested)
{
	cpu_set_t allowed;

	if (requested > 0)
		return MIN(requested, MAX_WORKERS);
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return DEFAULT_THREAD_LIMIT;
	return MIN(CPU_COUNT(&allowed), DEFAULT_THREAD_LIMIT);
}
