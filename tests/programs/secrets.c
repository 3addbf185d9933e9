/*
 * `secrets MILLISECONDS` computes for that long with the text of $SECRET on its stack, in its registers, and where a
 * walk of frame pointers takes it for a return address. Build it without unwind tables and frame pointers.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((noipa)) static void spin(const uint64_t *frame)
{
#ifdef __x86_64__
	__asm__ volatile(
		"push %%rbp; mov %0, %%rbp; mov 8(%0), %%rdx; mov $1000000, %%ecx; 1: dec %%ecx; jnz 1b; pop %%rbp"
		:
		: "D"(frame)
		: "rcx", "rdx", "memory");
#else
	for (volatile int i = 0; i < 1000000; i += !!frame)
		;
#endif
}

int main(int argc, char **argv)
{
	uint64_t frame[4096] = { 0 };

	for (size_t i = 1; i < 4096; i++)
		memcpy(&frame[i], getenv("SECRET"), sizeof(*frame));
	while (clock() < atol(argv[argc - 1]) * (CLOCKS_PER_SEC / 1000))
		spin(frame);
	return 0;
}
