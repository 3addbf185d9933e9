/*
 * Does things an exact number of times. Usage: known-counts STEP...
 *   write=N    N calls of store(), which writes `counter` once     read=N    N reads of `counter`
 *   narrow=N   N writes to `narrow`, and one to its neighbour      wide=N    N writes to wide[2], and one to wide[0]
 *   close=N    close(1000), close(1001) and so on                  touch=N   N page faults, in toucher()
 *   thread=N   write=N in a new thread                             child=N   write=N in a new process
 *   sleep=N    N sleeps of a millisecond                           cpu=N     moves to that CPU
 *   say=FILE   creates the file                                    wait=FILE waits until it exists
 *   clock=ID   prints that clock's time                            stop=1    stops the parent; stop=0 continues it
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGES_AT 0x20000000UL

volatile long counter = 1, wide[4] = { 1 };
volatile short narrow = 1, beside_narrow = 1;

__attribute__((noinline)) void store(long value)
{
	counter = value;
}

static __attribute__((noinline)) void *writer(void *count)
{
	for (long i = 0; i < (long)count; i++)
		store(i);
	return NULL;
}

static __attribute__((noinline)) void toucher(long count)
{
	const long page = sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap((void *)PAGES_AT, count * page, PROT_READ | PROT_WRITE,
	                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	madvise((void *)pages, count * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		pages[i * page] = 1;
}

static void repeat(const char *step, long count)
{
	for (long i = 0; i < count; i++) {
		if (!strcmp(step, "read"))
			(void)counter;
		else if (!strcmp(step, "narrow"))
			narrow = 2;
		else if (!strcmp(step, "wide"))
			wide[2] = 2;
		else if (!strcmp(step, "close"))
			close(1000 + (int)i);
		else if (!strcmp(step, "sleep"))
			usleep(1000);
		else
			abort();
	}
	if (!strcmp(step, "narrow"))
		beside_narrow = 2;
	if (!strcmp(step, "wide"))
		wide[0] = 2;
}

static void take_step(const char *step, const char *value)
{
	const long number = strtol(value, NULL, 10);
	struct timespec now;
	pthread_t thread;
	cpu_set_t cpus;

	if (!strcmp(step, "write")) {
		writer((void *)number);
	} else if (!strcmp(step, "touch")) {
		toucher(number);
	} else if (!strcmp(step, "thread")) {
		pthread_create(&thread, NULL, writer, (void *)number);
		pthread_join(thread, NULL);
	} else if (!strcmp(step, "child")) {
		if (!fork())
			_exit(!!writer((void *)number));
		wait(NULL);
	} else if (!strcmp(step, "cpu")) {
		CPU_ZERO(&cpus);
		CPU_SET(number, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			abort();
	} else if (!strcmp(step, "say")) {
		close(creat(value, 0644));
	} else if (!strcmp(step, "wait")) {
		while (access(value, F_OK))
			usleep(2000);
	} else if (!strcmp(step, "clock")) {
		clock_gettime((clockid_t)number, &now);
		printf("%ld.%09ld\n", (long)now.tv_sec, now.tv_nsec);
	} else if (!strcmp(step, "stop")) {
		kill(getppid(), number ? SIGSTOP : SIGCONT);
	} else {
		repeat(step, number);
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *step = strsep(&argv[i], "=");

		take_step(step, argv[i]);
	}
	return 0;
}
