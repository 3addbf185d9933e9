/*
 * Calls of known number and least length; build it with -O2. It prints what its clock shows around the calls of
 * serve(), in microseconds: "outside TOTAL LONGEST".
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static volatile long sink;
static long total, longest;
static jmp_buf escape;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

APART void serve(long us)
{
	if (us < 0)
		longjmp(escape, 1);
	if (us)
		usleep(us);
	sink++;
}

static inline __attribute__((always_inline)) void serve_timed(long us)
{
	const long start = now();

	serve(us);

	const long took = now() - start + 1;

	total += took;
	longest = took > longest ? took : longest;
}

APART void quick_path(void)
{
	serve_timed(0);
}

APART void usual_path(void)
{
	serve_timed(5000);
}

APART void rare_path(void)
{
	serve_timed(40000);
}

APART void descend(int depth)
{
	usleep(100);
	if (depth > 1)
		descend(depth - 1);
	sink++;
}

/* Its first instruction is the head of a loop. */
APART void count_down(volatile int *left)
{
	while (--*left)
		;
}

APART void nothing(void)
{
}

/* These end in a jump. */
APART void nap(long us)
{
	usleep(us);
}

APART void dispatch(void (*handler)(int), int depth)
{
	handler(depth);
}

APART void handle(int depth)
{
	usleep(2000);
	if (depth > 1)
		dispatch(handle, depth - 1);
	sink++;
}

static void *serve_often(void *us)
{
	for (int i = 0; i < 10; i++)
		serve((long)us);
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[4];
	const pid_t child = fork();

	for (long i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, serve_often, (void *)(1000L << i));
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	if (child)
		wait(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "paths";
	volatile int left = 50;

	for (int i = 0; !strcmp(mode, "paths") && i < 100; i++) {
		(i == 50 ? rare_path : i % 10 ? quick_path : usual_path)();
		sink++;
	}
	if (!strcmp(mode, "shapes")) {
		descend(100);
		count_down(&left);
		nothing();
		nap(3000);
		dispatch(handle, 3);
	}
	if (!strcmp(mode, "threads"))
		run_threads();
	if (!strcmp(mode, "escape")) {
		if (!setjmp(escape))
			serve(-1);
		usleep(100000);
		serve_timed(1000);
	}
	while (!strcmp(mode, "until") && access(argv[2], F_OK))
		serve(1000);
	if (total)
		printf("outside %ld %ld\n", total, longest);
	return 0;
}
