/* Spends 60 ms of CPU time in main > outer > inner, and some of it in the kernel and the vDSO. */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;
static char buffer[256 * 1024];

static __attribute__((noinline)) void inner(int zeros)
{
	struct timespec now;

	for (int i = 0; i < 100000; i++)
		sink += (unsigned long)i;
	for (int i = 0; i < 2000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
	for (int i = 0; i < 8; i++)
		sink += (unsigned long)read(zeros, buffer, sizeof(buffer));
}

static __attribute__((noinline)) void outer(int zeros)
{
	while (clock() < CLOCKS_PER_SEC * 60 / 1000)
		inner(zeros);
}

int main(void)
{
	outer(open("/dev/zero", O_RDONLY));
	return 0;
}
