/*
 * known-contention ROUNDS MILLISECONDS: in each round the thread "waiter" waits at least that long for a kernel mutex.
 * A reader of a terminal sleeps with the terminal's read mutex held, so a second reader waits until a line comes.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct reader {
	const char *name;
	int terminal;
	atomic_int tid;
	pthread_t thread;
};

static void *read_line(void *argument)
{
	struct reader *reader = argument;
	char line[8];

	prctl(PR_SET_NAME, reader->name);
	reader->tid = gettid();
	if (read(reader->terminal, line, sizeof(line)) <= 0)
		err(1, "read");
	return NULL;
}

/* The file says "running" unless the thread is off its CPU. */
static int sleeps_in_read(int tid)
{
	char path[64];
	long number = -1;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);

	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	if (fscanf(file, "%ld", &number) != 1)
		number = -1;
	fclose(file);
	return number == SYS_read;
}

static void start(struct reader *reader)
{
	if (pthread_create(&reader->thread, NULL, read_line, reader))
		errx(1, "cannot start a thread");
	do
		usleep(500);
	while (!reader->tid || !sleeps_in_read(reader->tid));
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: known-contention ROUNDS MILLISECONDS");

	const int master = posix_openpt(O_RDWR | O_NOCTTY);
	const int terminal = master < 0 || unlockpt(master) ? -1 : open(ptsname(master), O_RDONLY | O_NOCTTY);

	if (terminal < 0)
		err(1, "cannot open a terminal");
	for (int round = atoi(argv[1]); round > 0; round--) {
		struct reader holder = { .name = "holder", .terminal = terminal };
		struct reader waiter = { .name = "waiter", .terminal = terminal };

		start(&holder);
		start(&waiter);
		usleep((useconds_t)atoi(argv[2]) * 1000);
		if (write(master, "a\nb\n", 4) != 4)
			err(1, "write");
		pthread_join(holder.thread, NULL);
		pthread_join(waiter.thread, NULL);
	}
	return 0;
}
