/* How a lock's holder knows that its waiter sleeps. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile int waiter_id;

static void announce(void)
{
	waiter_id = gettid();
}

static int sleeps_on_futex(int id)
{
	char text[64];

	snprintf(text, sizeof(text), "/proc/%d/syscall", id);

	FILE *file = fopen(text, "r");
	const int found = file && fgets(text, sizeof(text), file) && atoi(text) == SYS_futex;

	if (file)
		fclose(file);
	return found;
}

/* Returns the waiter's id, `ms` after that has gone to sleep. */
static int hold(int ms)
{
	while (!waiter_id || !sleeps_on_futex(waiter_id))
		usleep(200);

	const int id = waiter_id;

	waiter_id = 0;
	usleep(1000 * ms);
	return id;
}
