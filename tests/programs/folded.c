/* Two functions with equal code, for a linker to fold. Each line of theirs names the one that it belongs to. */
static volatile unsigned long sink;

#define INLINED static inline __attribute__((always_inline))

/* The local one's symbol loses to the other's, though its entries may be the ones that are kept. */
#ifdef REORDERED
#define FIRST static
#else
#define FIRST
#endif

INLINED void peel_apple(unsigned long apple)
{
	sink += apple * apple;
}

FIRST __attribute__((noinline)) void apple(unsigned long apples)
{
	for (unsigned long i = 0; i < apples; i++)
		peel_apple(i);
}

INLINED void peel_pear(unsigned long pear)
{
	sink += pear * pear;
}

__attribute__((noinline)) void pear(unsigned long pears)
{
	for (unsigned long i = 0; i < pears; i++)
		peel_pear(i);
}

int main(void)
{
	apple(sink);
	pear(sink);
	return 0;
}
