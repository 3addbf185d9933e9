/*
 * known-locks [hang|crowd|shared]: waits for pthread locks, with known counts and least times. A holder starts its
 * clock only once the waiter sleeps, so a busy machine makes the waits longer, never shorter or fewer.
 *
 *   table_lock    3 waits of 30 ms in lookup(), behind rebuild(), and 1 of 10 ms in insert(), behind trim()
 *   on the heap   1 of 20 ms
 *   registry      its second member is a rwlock: 1 read and 1 write of 5 ms
 *   urgent_lock   with priority inheritance: 1 of 5 ms
 *   queue_lock    1 of 5 ms, to get it back after a condition that idle() has waited for all the time
 *
 * With `hang`, two threads take two locks in opposite orders, and "hung" is printed. With `crowd`, crowd() holds
 * table_lock while one thread gives up after 100 ms, and then while three wait for 30 ms. With `shared`, a child
 * process waits for 20 ms behind share().
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "known-locks.h"

#define KEPT __attribute__((noipa))

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER, urgent_lock;
static pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
static struct {
	long entries[2];
	pthread_rwlock_t lock;
} registry = { { 1 }, PTHREAD_RWLOCK_INITIALIZER };

#define WAITER(name, lock, unlock)                                                                                     \
	KEPT void *name(void *object)                                                                                  \
	{                                                                                                              \
		announce();                                                                                            \
		lock(object);                                                                                          \
		unlock(object);                                                                                        \
		return NULL;                                                                                           \
	}

#define HOLDER(name, lock, unlock)                                                                                     \
	KEPT void name(void *object, void *(*waiter)(void *), int ms)                                                  \
	{                                                                                                              \
		pthread_t thread;                                                                                      \
		lock(object);                                                                                          \
		pthread_create(&thread, NULL, waiter, object);                                                         \
		hold(ms);                                                                                              \
		unlock(object);                                                                                        \
		pthread_join(thread, NULL);                                                                            \
	}

WAITER(lookup, pthread_mutex_lock, pthread_mutex_unlock)
WAITER(insert, pthread_mutex_lock, pthread_mutex_unlock)
WAITER(reader, pthread_rwlock_rdlock, pthread_rwlock_unlock)
WAITER(writer, pthread_rwlock_wrlock, pthread_rwlock_unlock)
HOLDER(rebuild, pthread_mutex_lock, pthread_mutex_unlock)
HOLDER(trim, pthread_mutex_lock, pthread_mutex_unlock)
HOLDER(update, pthread_rwlock_wrlock, pthread_rwlock_unlock)

KEPT void *idle(void *unused)
{
	pthread_mutex_lock(&queue_lock);
	announce();
	pthread_cond_wait(&queue_filled, &queue_lock);
	pthread_mutex_unlock(&queue_lock);
	return unused;
}

KEPT void *backwards(void *unused)
{
	pthread_mutex_lock(&queue_lock);
	announce();
	pthread_mutex_lock(&table_lock);
	return unused;
}

KEPT void forwards(void)
{
	pthread_t thread;

	pthread_mutex_lock(&table_lock);
	pthread_create(&thread, NULL, backwards, NULL);
	hold(0);
	puts("hung");
	fflush(stdout);
	pthread_mutex_lock(&queue_lock);
	abort();
}

KEPT void *impatient(void *unused)
{
	struct timespec limit;

	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec += (limit.tv_nsec + 100000000) / 1000000000;
	limit.tv_nsec = (limit.tv_nsec + 100000000) % 1000000000;
	pthread_mutex_timedlock(&table_lock, &limit);
	return unused;
}

KEPT int crowd(void)
{
	pthread_t threads[3];

	pthread_mutex_lock(&table_lock);
	pthread_create(threads, NULL, impatient, NULL);
	pthread_join(threads[0], NULL);
	for (int i = 0; i < 3; i++) {
		pthread_create(&threads[i], NULL, lookup, &table_lock);
		hold(i < 2 ? 0 : 30);
	}
	pthread_mutex_unlock(&table_lock);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

KEPT int share(void)
{
	pthread_mutex_t *lock = mmap(NULL, sizeof(*lock), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t shared;

	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(lock, &shared);
	pthread_mutex_lock(lock);
	waiter_id = fork();
	if (!waiter_id)
		_exit(!!lookup(lock));
	hold(20);
	pthread_mutex_unlock(lock);
	return wait(NULL) < 0;
}

int main(int argc, char **argv)
{
	pthread_mutexattr_t inherits;
	pthread_t idler;

	if (argc > 1 && !strcmp(argv[1], "hang"))
		forwards();
	if (argc > 1)
		return strcmp(argv[1], "crowd") ? share() : crowd();
	pthread_create(&idler, NULL, idle, NULL);

	const int idler_id = hold(0);

	for (int i = 0; i < 3; i++)
		rebuild(&table_lock, lookup, 30);
	trim(&table_lock, insert, 10);
	trim(calloc(1, sizeof(pthread_mutex_t)), lookup, 20);
	update(&registry.lock, reader, 5);
	update(&registry.lock, writer, 5);
	pthread_mutexattr_init(&inherits);
	pthread_mutexattr_setprotocol(&inherits, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&urgent_lock, &inherits);
	trim(&urgent_lock, insert, 5);

	pthread_mutex_lock(&queue_lock);
	pthread_cond_signal(&queue_filled);
	waiter_id = idler_id;
	hold(5);
	pthread_mutex_unlock(&queue_lock);
	return pthread_join(idler, NULL);
}
