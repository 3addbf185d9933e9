/* busy-stacks ROUNDS: a fixed amount of work on every CPU, under 20 KB of stack. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define FRAMES 40
#define FRAME_BYTES 500
#define MOST_THREADS 1024

/* About as long as a round of templates.cc, so that what a recorder does only once counts as little. */
#define STEPS_A_ROUND 5000000

static long rounds;

static __attribute__((noinline)) unsigned long descend(int frames_left)
{
	volatile char padding[FRAME_BYTES];
	unsigned long value = 1;

	padding[0] = (char)frames_left;
	if (frames_left)
		return descend(frames_left - 1) + (unsigned long)padding[0];
	for (long i = 0; i < rounds * STEPS_A_ROUND; i++)
		value = value * 6364136223846793005UL + (value >> 33);
	return value;
}

static void *work(void *unused)
{
	return descend(FRAMES) ? unused : &rounds;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST_THREADS];
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN), count = cpus < MOST_THREADS ? cpus : MOST_THREADS;

	rounds = argc > 1 ? atol(argv[1]) : 0;
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
