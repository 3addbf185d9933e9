/* Usage: counted-loop MILLIONS. Spends that many million instructions in counted_loop(), on arm64. */
#include <stdlib.h>

static __attribute__((noinline)) void counted_loop(long rounds)
{
	__asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc");
}

int main(int argc, char **argv)
{
	counted_loop(argc > 1 ? strtol(argv[1], NULL, 10) * 500000 : 1);
	return 0;
}
