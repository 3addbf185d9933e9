/*
 * Programs whose time on and off the CPU is known.
 *
 *   waiter            computes for 0.3 s and sleeps for 0.9 s, in three naps, and prints the nanoseconds that those
 * took waiter hang       blocks for good, in stuck() waiter crowd N    computes for 0.2 s in each of N threads on one
 * CPU, and never blocks in them waiter stages     computes for 0.2 s in alone(), then for 0.2 s in each of two threads
 * in together()
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))
#define MILLISECOND 1000000L

#define COMPUTE(ns)                                                                                                    \
	for (const long end = now(CLOCK_THREAD_CPUTIME_ID) + (ns); now(CLOCK_THREAD_CPUTIME_ID) < end;) {              \
		for (volatile int i = 0; i < 100000; i++)                                                              \
			;                                                                                              \
	}

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static FUNCTION void compute(void)
{
	COMPUTE(100 * MILLISECOND)
}

static FUNCTION long nap(void)
{
	const long start = now(CLOCK_MONOTONIC);

	nanosleep(&(struct timespec){ .tv_nsec = 300 * MILLISECOND }, NULL);
	return now(CLOCK_MONOTONIC) - start;
}

static FUNCTION void stuck(void)
{
	for (;;)
		pause();
}

static FUNCTION void alone(void)
{
	COMPUTE(200 * MILLISECOND)
}

static FUNCTION void *together(void *unused)
{
	COMPUTE(200 * MILLISECOND)
	return unused;
}

static void run_together(int count)
{
	pthread_t threads[16];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, together, NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long slept = 0;

	if (!strcmp(mode, "hang")) {
		stuck();
	} else if (!strcmp(mode, "crowd")) {
		cpu_set_t one;

		CPU_ZERO(&one);
		CPU_SET(sched_getcpu(), &one);
		sched_setaffinity(0, sizeof(one), &one);
		run_together(atoi(argv[2]));
	} else if (!strcmp(mode, "stages")) {
		alone();
		run_together(2);
	} else {
		for (int i = 0; i < 3; i++) {
			compute();
			slept += nap();
		}
		printf("%ld\n", slept);
	}
	return 0;
}
