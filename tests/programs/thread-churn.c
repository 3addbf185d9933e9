/*
 * Starts and ends threads until the file "go" exists, and creates "ready" once that is under way. Then every thread
 * that is left writes `counter` once on each of two CPUs, and the number of writes is printed.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define SPAWNERS 3
#define THREADS_EACH 120

volatile long counter = 1;
static _Atomic long writes;
static _Atomic bool going;

struct worker {
	pthread_t thread;
	sem_t released;
};

static void *work(void *context)
{
	struct worker *worker = context;
	cpu_set_t allowed, one;

	sem_wait(&worker->released);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0, visited = 0; going && cpu < CPU_SETSIZE && visited < 2; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (CPU_ISSET(cpu, &allowed) && !sched_setaffinity(0, sizeof(one), &one)) {
			counter = ++writes;
			visited++;
		}
	}
	return NULL;
}

static void finish(struct worker *worker)
{
	sem_post(&worker->released);
	pthread_join(worker->thread, NULL);
}

static void *spawn(void *unused)
{
	struct worker workers[THREADS_EACH];
	long started = 0;

	for (; !going; started++) {
		struct worker *worker = &workers[started % THREADS_EACH];

		if (started >= THREADS_EACH)
			finish(worker);
		if (started == THREADS_EACH)
			close(creat("ready", 0644));
		sem_init(&worker->released, 0, 0);
		pthread_create(&worker->thread, NULL, work, worker);
		usleep(1000);
	}
	for (long i = 0; i < started && i < THREADS_EACH; i++)
		finish(&workers[i]);
	return unused;
}

int main(void)
{
	pthread_t spawners[SPAWNERS];

	for (int i = 0; i < SPAWNERS; i++)
		pthread_create(&spawners[i], NULL, spawn, NULL);
	while (access("go", F_OK))
		usleep(1000);
	going = true;
	for (int i = 0; i < SPAWNERS; i++)
		pthread_join(spawners[i], NULL);
	printf("%ld\n", writes);
	return 0;
}
