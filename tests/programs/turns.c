/*
 * turns STEP...: scheduling with known answers. Each step runs in a child of its own, named after it, in turn.
 *
 *   nap=N     "napper" sleeps N times for 2 ms, in take_nap()
 *   rally=N   "ping" and "pong" share a CPU and pass a byte back and forth N times
 *   hop=N     "hopper" moves to another CPU N times
 *   spin=MS   "spinner" uses that much CPU time
 */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int cpus[2];

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		exit(1);
}

static long voluntary_switches(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_SELF, &usage) ? -1 : usage.ru_nvcsw;
}

/* On a busy machine the timer can fire before the task has left its CPU. */
__attribute__((noinline)) static void take_nap(void)
{
	for (const long before = voluntary_switches(); voluntary_switches() == before;)
		usleep(2000);
}

static void nap(long count)
{
	while (count--)
		take_nap();
}

static void rally(long count)
{
	int there[2], back[2];
	char ball = 0;

	if (pipe(there) || pipe(back))
		exit(1);
	if (!fork()) {
		prctl(PR_SET_NAME, "pong");
		while (count--) {
			if (read(there[0], &ball, 1) != 1 || write(back[1], &ball, 1) != 1)
				exit(1);
		}
		exit(0);
	}
	while (count--) {
		if (write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1)
			exit(1);
	}
	wait(NULL);
}

static void hop(long count)
{
	for (long i = 1; i <= count; i++)
		pin(cpus[i % 2]);
}

static long switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static long long cpu_nanoseconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000000000LL + used.tv_nsec;
}

/* The CPU clock starts before a switch is traced, in an emulator by milliseconds. So steps with one do not count. */
static void spin(long milliseconds)
{
	for (long long left = milliseconds * 1000000LL; left > 0;) {
		const long before = switches();
		const long long start = cpu_nanoseconds();

		for (volatile int i = 0; i < 100000; i++)
			;

		const long long used = cpu_nanoseconds() - start;

		left -= switches() == before ? used : 0;
	}
}

static const struct step {
	const char *word, *name;
	void (*run)(long amount);
} steps[] = {
	{ "nap=", "napper", nap },
	{ "rally=", "ping", rally },
	{ "hop=", "hopper", hop },
	{ "spin=", "spinner", spin },
};

static int run_step(const char *word)
{
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		int status;

		if (strncmp(word, steps[i].word, strlen(steps[i].word)))
			continue;
		if (!fork()) {
			prctl(PR_SET_NAME, steps[i].name);
			steps[i].run(atol(word + strlen(steps[i].word)));
			exit(0);
		}
		return wait(&status) < 0 || status;
	}
	return 1;
}

int main(int argc, char **argv)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 1;
	for (int cpu = 0, found = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
		if (CPU_ISSET(cpu, &allowed))
			cpus[found++] = cpus[1] = cpu;
	}
	pin(cpus[0]);
	for (int i = 1; i < argc; i++) {
		if (run_step(argv[i]))
			return 1;
	}
	return 0;
}
