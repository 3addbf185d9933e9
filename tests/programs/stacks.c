/*
 * Known stacks: `stacks SHAPE MILLISECONDS` spends that much CPU time below a fixed chain of calls.
 * Build it with -fno-optimize-sibling-calls.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline)) static
#else
#define FRAME __attribute__((noipa)) static
#endif

static volatile unsigned long sink;
static volatile sig_atomic_t handled;
static long milliseconds, naps;

static int has_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds;
}

FRAME void leaf(long rounds)
{
	while (rounds--)
		sink += rounds;
}

FRAME void spin(void)
{
	do
		leaf(100000);
	while (naps ? !usleep(5000) && --naps : has_time());
}

FRAME void inner(void)
{
	spin();
}

FRAME void outer(void)
{
	inner();
}

/* About 1 KB of stack for each level. */
FRAME void recurse(int depth)
{
	volatile char padding[1000];

	padding[0] = 0;
	if (depth)
		recurse(depth - 1);
	else
		spin();
	sink += padding[0];
}

FRAME void with_alloca(size_t size, void (*next)(void))
{
	volatile char *block = alloca(size);

	block[0] = 0;
	next();
	sink += block[0];
}

/* With both, gcc finds the caller's frame through a DWARF expression. */
FRAME void realigned(size_t size, void (*next)(void))
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *block = alloca(size);

	aligned[0] = block[0] = 0;
	with_alloca(size, next);
	sink += aligned[0] + block[0];
}

FRAME void handler(int number)
{
	(void)number;
	spin();
	handled = 1;
}

FRAME void interrupted(void)
{
	while (!handled)
		;
}

FRAME void take_signal(int flags)
{
	static char other_stack[65536];
	const stack_t stack = { .ss_sp = other_stack, .ss_size = sizeof(other_stack) };
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };
	const struct itimerval soon = { .it_value.tv_usec = 5000 };

	sigaltstack(&stack, NULL);
	sigaction(SIGVTALRM, &action, NULL);
	setitimer(ITIMER_VIRTUAL, &soon, NULL);
	interrupted();
}

FRAME void *thread(void *unused)
{
	outer();
	return unused;
}

FRAME void *abyss(void *unused)
{
	recurse(299);
	return unused;
}

/* Only its first tenth is deep. */
FRAME void surface(void)
{
	const long all = milliseconds;

	milliseconds = all / 10;
	abyss(NULL);
	milliseconds = all;
	outer();
}

FRAME void read_clock(void)
{
	struct timespec now;

	do {
		for (int i = 0; i < 1000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	} while (has_time());
}

FRAME void enter_kernel(void)
{
	do {
		for (int i = 0; i < 1000; i++)
			getppid();
	} while (has_time());
}

FRAME int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

FRAME void nothing(void)
{
}

/* For a debugger to step through: library calls and callbacks, odd frames, and the way out of the process. */
FRAME void tour(void)
{
	char words[][8] = { "pear", "fig", "apple" }, text[64];
	struct timespec now;

	qsort(words, 3, sizeof(words[0]), compare);
	snprintf(text, sizeof(text), "%s %f", words[0], (double)sink);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	getppid();
	realigned(strlen(text), nothing);
}

int main(int argc, char **argv)
{
	const char *shape = argc > 1 ? argv[1] : "";
	pthread_t worker;

	milliseconds = argc > 2 ? atol(argv[2]) : 0;
	if (!strcmp(shape, "plain"))
		outer();
	else if (!strcmp(shape, "deep"))
		recurse(29);
	else if (!strcmp(shape, "abyss"))
		abyss(NULL);
	else if (!strcmp(shape, "abyss-naps") && (naps = 300))
		abyss(NULL);
	else if (!strcmp(shape, "two-abysses"))
		return pthread_create(&worker, NULL, abyss, NULL) || abyss(NULL) || pthread_join(worker, NULL);
	else if (!strcmp(shape, "surface"))
		surface();
	else if (!strcmp(shape, "realigned"))
		realigned(100 * (size_t)argc, spin);
	else if (!strcmp(shape, "signal"))
		take_signal(0);
	else if (!strcmp(shape, "siginfo"))
		take_signal(SA_SIGINFO);
	else if (!strcmp(shape, "altstack"))
		take_signal(SA_ONSTACK);
	else if (!strcmp(shape, "thread"))
		return pthread_create(&worker, NULL, thread, NULL) || pthread_join(worker, NULL);
	else if (!strcmp(shape, "vdso"))
		read_clock();
	else if (!strcmp(shape, "syscall"))
		enter_kernel();
	else if (!strcmp(shape, "tour"))
		tour();
	else if (!strcmp(shape, "stop-and-tour") && !raise(SIGSTOP))
		tour();
	else
		return 2;
	return 0;
}
