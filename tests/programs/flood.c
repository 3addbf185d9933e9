/*
 * flood calls|faults COUNT: stops its parent, then makes COUNT system calls or page faults as fast as it can, from
 * even() and odd() in turn, and lets the parent go on. A call's argument, and a fault's page number, has the caller's
 * parity.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile char *pages;
static volatile int sink;

__attribute__((noipa)) static void hit(long number)
{
	if (pages)
		pages[number * 4096] = 1;
	else
		syscall(SYS_getpgid, -1 - number % 2);
	sink++;
}

__attribute__((noipa)) static void even(long number)
{
	hit(number);
	sink += 2;
}

__attribute__((noipa)) static void odd(long number)
{
	hit(number);
	sink += 3;
}

int main(int argc, char **argv)
{
	const long count = argc == 3 ? atol(argv[2]) : 0;

	if (count && !strcmp(argv[1], "faults")) {
		pages = mmap((void *)0x10000000, (size_t)count * 4096, PROT_WRITE,
		             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		madvise((void *)pages, (size_t)count * 4096, MADV_NOHUGEPAGE);
	}
	kill(getppid(), SIGSTOP);
	for (long number = 0; number < count; number++)
		(number % 2 ? odd : even)(number);
	return kill(getppid(), SIGCONT);
}
