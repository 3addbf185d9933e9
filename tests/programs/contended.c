/*
 * Shares one CPU with three spinners of a higher priority. It sleeps for 0.2 s in short naps and computes for 0.1 s,
 * then prints its pid, and the nanoseconds that the scheduler says it ran and waited, and that it lived.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

__attribute__((noipa)) static void nap(void)
{
	usleep(2000);
}

__attribute__((noipa)) static void compute(void)
{
	for (const long end = now(CLOCK_THREAD_CPUTIME_ID) + 1000000; now(CLOCK_THREAD_CPUTIME_ID) < end;) {
		for (volatile int i = 0; i < 10000; i++)
			;
	}
}

int main(void)
{
	cpu_set_t one;
	long ran, waited;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < 3; i++) {
		if (fork())
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			;
	}

	const long start = now(CLOCK_MONOTONIC);

	if (fork()) {
		wait(NULL);
		return 0;
	}
	if (setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 3))
		return 1;
	for (int i = 0; i < 100; i++) {
		nap();
		compute();
	}

	FILE *file = fopen("/proc/self/schedstat", "r");

	if (!file || fscanf(file, "%ld %ld", &ran, &waited) != 2)
		return 1;
	printf("%d %ld %ld %ld\n", getpid(), ran, waited, now(CLOCK_MONOTONIC) - start);
	return 0;
}
