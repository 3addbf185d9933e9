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
/*
 * The linker drops these, and their debug information then claims the addresses from zero up, over live code. gold
 * keeps each one's offset in the section, so some start among that code.
 */
#define TIMES_8(x) x x x x x x x x
#define DISCARD(name, body)                                                                                            \
	__attribute__((section(".text.discarded"))) void name(unsigned long i)                                         \
	{                                                                                                              \
		body                                                                                                   \
	}
#define DISCARD_4(name)                                                                                                \
	DISCARD(name##1, inner(i);)                                                                                    \
	DISCARD(name##2, inner(i + 1);) DISCARD(name##3, middle(i);) DISCARD(name##4, middle(i + 1);)
#define DISCARD_16(name) DISCARD_4(name##1) DISCARD_4(name##2) DISCARD_4(name##3) DISCARD_4(name##4)
#define DISCARD_64 DISCARD_16(a) DISCARD_16(b) DISCARD_16(c) DISCARD_16(d)
DISCARD_64
DISCARD(discarded, TIMES_8(TIMES_8(TIMES_8(middle(i);))))
#endif

int main(int argc, char **argv)
{
	outer(argc > 1 ? strtoul(argv[1], NULL, 10) : 100000000);
	return 0;
}
