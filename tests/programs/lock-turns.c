/* For -O2. pthread_worker() waits once for 90 ms, in three sleeps, and then once for 10 ms. */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>

#include "known-locks.h"

static pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int turn;

static void *pthread_worker(void *unused)
{
	for (int i = 0; i < 2; i++) {
		while (turn != 2 * i + 1)
			usleep(200);
		announce();
		pthread_mutex_lock(&turn_lock);
		pthread_mutex_unlock(&turn_lock);
		turn++;
	}
	return unused;
}

/* It wakes the waiter in vain, as when another thread gets there first. Its last act is a jump. */
static __attribute__((noipa)) void keep_waiting(int sleeps, int ms)
{
	pthread_mutex_lock(&turn_lock);
	turn++;
	for (int id = hold(ms); --sleeps; id = hold(ms)) {
		syscall(SYS_futex, &turn_lock, FUTEX_WAKE_PRIVATE, 1);
		waiter_id = id;
	}
	pthread_mutex_unlock(&turn_lock);
}

int main(void)
{
	pthread_t worker;

	pthread_create(&worker, NULL, pthread_worker, NULL);
	keep_waiting(3, 30);
	while (turn != 2)
		usleep(200);
	keep_waiting(1, 10);
	return pthread_join(worker, NULL);
}
