/* Each call_NAME() makes one call, of NAME, through a stub of the PLT. */
#include <stdlib.h>
#include <unistd.h>

static int implementation(void)
{
	return 0;
}

static int (*resolve_chosen(void))(void)
{
	return implementation;
}

int chosen(void) __attribute__((ifunc("resolve_chosen")));

#define CALLER(name)                                                                                                   \
	__attribute__((noinline)) int call_##name(void)                                                                \
	{                                                                                                              \
		return name() + 1;                                                                                     \
	}

CALLER(getpid)
CALLER(getppid)
CALLER(rand)
CALLER(chosen)

/* With its address taken too, a function's stub moves to .plt.got. */
int (*volatile taken)(void);

int main(void)
{
	taken = rand;
	return call_getpid() + call_getppid() + call_rand() + call_chosen();
}
