/*
 * Writes to `counter` from known stacks, so a breakpoint on it gives a profile with an exact answer:
 *
 *   thread  writes  stack
 *   alpha   400     run_alpha > outer > leaf
 *           100     run_alpha > outer
 *            10     run_alpha > rare > leaf
 *   beta    300     run_beta > recurse > recurse > recurse > leaf
 *           150     run_beta > recurse > recurse
 *            40     run_beta > wrapper > folded_in (inlined)
 *
 * Each stack starts in thread_main. Build it with -O0, so that every function has a frame. The threads run one after
 * the other, and print "NAME PID TID". `known-calls N` instead has three threads at once take N random walks each
 * through functions that call each other.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))

/* A data breakpoint reports the next instruction, which must belong to the same line. */
#define WRITE(times)                                                                                                   \
	for (int i = 0; i < (times); i++) {                                                                            \
		counter = i;                                                                                           \
		__asm__ volatile("nop" ::: "memory");                                                                  \
	}

/* Hides the C library's frames, whose names and frame pointers differ between systems. */
#define AS_SECOND_FRAME(...)                                                                                           \
	do {                                                                                                           \
		void **const frame = __builtin_frame_address(0), *const caller = *frame;                               \
		*frame = NULL;                                                                                         \
		__VA_ARGS__;                                                                                           \
		*frame = caller;                                                                                       \
	} while (0)

volatile long counter;
static int walks;

static FUNCTION void leaf(int times)
{
	WRITE(times) /* in leaf */
}

static FUNCTION void outer(void)
{
	leaf(400);
	WRITE(100) /* in outer */
}

static FUNCTION void rare(void)
{
	leaf(10);
}

static FUNCTION void recurse(int depth)
{
	if (depth == 3) {
		leaf(300);
		return;
	}
	recurse(depth + 1);
	WRITE(depth == 2 ? 150 : 0) /* in recurse */
}

static inline __attribute__((always_inline)) void folded_in(void)
{
	WRITE(40) /* in folded_in */
}

static FUNCTION void wrapper(void)
{
	folded_in();
}

static FUNCTION void run_alpha(void)
{
	AS_SECOND_FRAME(outer(), rare());
}

static FUNCTION void run_beta(void)
{
	AS_SECOND_FRAME(recurse(1), wrapper());
}

static void (*const rooms[5])(unsigned *seed, int depth);

#define ROOM(name)                                                                                                     \
	static FUNCTION void name(unsigned *seed, int depth)                                                           \
	{                                                                                                              \
		if (depth < 12 && rand_r(seed) % 5)                                                                    \
			rooms[rand_r(seed) % 3 + rand_r(seed) % 3](seed, depth + 1);                                   \
		else                                                                                                   \
			WRITE(1)                                                                                       \
	}

ROOM(attic)
ROOM(cellar)
ROOM(hall)
ROOM(kitchen)
ROOM(study)

static void (*const rooms[5])(unsigned *seed, int depth) = { attic, cellar, hall, kitchen, study };

static FUNCTION void wander(unsigned seed)
{
	for (int i = 0; i < walks; i++)
		AS_SECOND_FRAME(hall(&seed, 0));
}

static FUNCTION void *thread_main(void *argument)
{
	const char *name = argument;

	prctl(PR_SET_NAME, name);
	printf("%s %d %d\n", name, getpid(), gettid());
	if (walks)
		wander(*name);
	else if (*name == 'a')
		run_alpha();
	else
		run_beta();
	return NULL;
}

int main(int argc, char **argv)
{
	char *names[] = { "red", "green", "blue" };
	pthread_t threads[3];

	walks = argc > 1 ? atoi(argv[1]) : 0;
	for (int i = 0; walks && i < 3; i++)
		pthread_create(&threads[i], NULL, thread_main, names[i]);
	for (int i = 0; i < (walks ? 3 : 2); i++) {
		if (!walks)
			pthread_create(&threads[i], NULL, thread_main, i ? "beta" : "alpha");
		pthread_join(threads[i], NULL);
	}
	return 0;
}
