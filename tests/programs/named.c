/*
 * Builds that differ only in a name, so that a wrong file gives a wrong name at the same address.
 * `named MILLISECONDS [BEFORE [AFTER]]` spends that much CPU time in NAME(), between two shell commands.
 * -DLIBRARY builds NAME() alone, and -DCLIENT the rest.
 */
#include <stdlib.h>
#include <time.h>

void run(long milliseconds);

#ifndef CLIENT
static volatile unsigned long sink;

static __attribute__((noipa)) void NAME(void)
{
	for (int i = 0; i < 100000; i++)
		sink++;
}

void run(long milliseconds)
{
	const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		NAME();
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv)
{
	if (argc > 2 && system(argv[2]))
		_Exit(1);
	run(atol(argv[1]));

	/* The library may be gone, and with it the code that exit() would run. */
	_Exit(argc > 3 && system(argv[3]));
}
#endif
