/* At -O2, gcc inlines the test of guarded() and makes the rest a function of its own, guarded.part.0. */
#include <stdio.h>

FILE *volatile output;

void guarded(int n)
{
	if (n <= 0)
		return;
	for (int i = 0; i < n && output; i++) {
		fprintf(output, "%d of %d\n", i, n);
		fprintf(output, "%d left\n", n - i);
		fprintf(output, "%d done\n", i + 1);
		fflush(output);
	}
}

void (*volatile indirect)(int n) = guarded;

__attribute__((noinline)) void first(int n)
{
	guarded(n);
}

__attribute__((noinline)) void second(int n)
{
	guarded(n);
}

int main(int argc, char **argv)
{
	first(argc);
	second(argc - 1);
	indirect(argc + 1);
	return 0;
}
