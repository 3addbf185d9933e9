/*
 * Numbered events: `ticks COUNT MICROSECONDS [SIGNAL EVERY]` spends that much CPU time in work(), then calls
 * lseek(999, N), for each N from 1 to COUNT. After every EVERY ticks it signals its parent, the recorder.
 */
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static __attribute__((noipa)) void work(long until)
{
	while (clock() < until) {
		for (int i = 0; i < 20000; i++)
			sink++;
	}
}

int main(int argc, char **argv)
{
	const long count = atol(argv[1]), microseconds = atol(argv[2]), every = argc > 4 ? atol(argv[4]) : 0;
	const pid_t recorder = getppid();

	for (long tick = 1; tick <= count; tick++) {
		work(tick * microseconds);
		lseek(999, tick, SEEK_SET);
		if (every && tick % every == 0)
			kill(recorder, atoi(argv[3]));
	}
	return 0;
}
