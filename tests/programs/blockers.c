/*
 * Each function in_*() has a thread of its own, and waits there in the way that its name says until main() ends it.
 * Prints a line for each: its name, and the nanoseconds for which the scheduler had it blocked or, for in_queue(),
 * runnable.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define NAP_US 200000

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t threads[16];
static sem_t posted;
static int piped[2], polled[2], sockets[2];
static atomic_int is_over, started;

/* The abort() keeps the call from being the function's last act. */
#define BLOCKER(name, succeeds)                                                                                        \
	KEPT void name(void)                                                                                           \
	{                                                                                                              \
		if (!(succeeds))                                                                                       \
			abort();                                                                                       \
	}

BLOCKER(in_mutex, !pthread_mutex_lock(&held))
BLOCKER(in_sleep, !usleep(NAP_US))
BLOCKER(in_pipe, read(piped[0], &(char){ 0 }, 1) == 1)
BLOCKER(in_socket, recv(sockets[0], &(char){ 0 }, 1, 0) == 1)
BLOCKER(in_poll, poll(&(struct pollfd){ .fd = polled[0], .events = POLLIN }, 1, -1) == 1)
BLOCKER(in_semaphore, !sem_wait(&posted))
BLOCKER(in_join, !pthread_join(threads[0], NULL))

KEPT void in_condition(void)
{
	pthread_mutex_lock(&guard);
	while (!is_over)
		pthread_cond_wait(&changed, &guard);
	if (pthread_mutex_unlock(&guard))
		abort();
}

KEPT void in_fsync(void)
{
	const int fd = open("synced", O_WRONLY | O_CREAT, 0600);

	for (int i = 0; i < 5; i++) {
		if (write(fd, "text", 4) != 4 || fsync(fd))
			abort();
	}
}

/* Two threads share one CPU. */
KEPT void in_queue(void)
{
	while (!is_over)
		;
}

static const struct job {
	const char *name;
	void (*run)(void);
} jobs[] = {
#define JOB(name)                                                                                                      \
	{                                                                                                              \
#name, name                                                                                            \
	}
	JOB(in_mutex), JOB(in_sleep), JOB(in_pipe),      JOB(in_socket), JOB(in_poll),  JOB(in_semaphore),
	JOB(in_join),  JOB(in_fsync), JOB(in_condition), JOB(in_queue),  JOB(in_queue),
};

#define JOB_COUNT (int)(sizeof(jobs) / sizeof(*jobs))

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long runnable(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	long long delay;

	if (!file || fscanf(file, "%*s %lld", &delay) != 1)
		abort();
	fclose(file);
	return delay;
}

static void *run(void *argument)
{
	const struct job *job = argument;
	const long long delayed = runnable(), start = now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID);

	started++;
	job->run();

	const long long off_cpu = now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID) - start;
	const long long delay = runnable() - delayed;

	printf("%s %lld\n", job->name, job->run == in_queue ? delay : off_cpu - delay);
	return NULL;
}

int main(void)
{
	cpu_set_t one = { 0 };

	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(piped) || pipe(polled) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || sem_init(&posted, 0, 0))
		return 1;
	pthread_mutex_lock(&held);
	for (int i = 0; i < JOB_COUNT; i++)
		pthread_create(&threads[i], NULL, run, (void *)&jobs[i]);
	while (started < JOB_COUNT)
		usleep(1000);
	usleep(NAP_US);
	pthread_mutex_unlock(&held);
	pthread_mutex_lock(&guard);
	is_over = 1;
	pthread_cond_signal(&changed);
	pthread_mutex_unlock(&guard);
	if (write(piped[1], "", 1) + write(polled[1], "", 1) + write(sockets[1], "", 1) != 3 || sem_post(&posted))
		return 1;
	for (int i = 1; i < JOB_COUNT; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
