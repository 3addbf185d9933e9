/* Spends its time in inner(), inlined into middle(), inlined into outer(), whose symbol is not its name in DWARF. */
#include <stdlib.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void inner(unsigned long i)
{
	sink += i * i; /* the hot line */
}

static inline __attribute__((always_inline)) void middle(unsigned long i)
{
	inner(i); /* the call of inner */
	sink ^= 1;
}

static __attribute__((noinline, used)) void outer_body(unsigned long rounds)
{
	for (unsigned long i = 0; i < rounds; i++)
		middle(i); /* the call of middle */
}

void outer(unsigned long rounds) __attribute__((alias("outer_body")));

#ifdef DISCARDED
/* The linker drops this, and its debug information then claims the addresses from zero up, over live code. */
#define TIMES_8(x) x x x x x x x x
void discarded(unsigned long i)
{
	TIMES_8(TIMES_8(TIMES_8(middle(i);)))
}
#endif

int main(int argc, char **argv)
{
	outer(argc > 1 ? strtoul(argv[1], NULL, 10) : 100000000);
	return 0;
}
