/* Calls moved() ten times on CPU 0. Started on a later CPU, its maps are in a later ring than its samples. */
#define _GNU_SOURCE
#include <sched.h>

static volatile int calls;

__attribute__((noinline)) void moved(void)
{
	calls++;
}

int main(void)
{
	cpu_set_t first;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first))
		return 1;
	for (int i = 0; i < 10; i++)
		moved();
	return 0;
}
