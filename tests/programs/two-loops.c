/* Spends three quarters of its CPU time in heavy_loop() and the rest in light_loop(). Usage: two-loops [milliseconds]
 */
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

/* Both are aligned, because a loop that crosses a cache line may run at half the speed. */
static __attribute__((noinline, aligned(64))) void light_loop(void)
{
	for (int i = 0; i < 100003; i++)
		sink++;
}

static __attribute__((noinline, aligned(64))) void heavy_loop(void)
{
	for (int i = 0; i < 3 * 100003; i++)
		sink++;
}

int main(int argc, char **argv)
{
	const long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 300;

	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
		heavy_loop();
		light_loop();
	}
	return 0;
}
