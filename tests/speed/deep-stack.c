/* Spins for two seconds under 30 KB of stack. */
#include <time.h>

#define FRAMES 60
#define FRAME_BYTES 500

static volatile unsigned long sink;

static __attribute__((noinline)) int descend(int frames_left)
{
	volatile char padding[FRAME_BYTES];

	padding[0] = (char)frames_left;
	if (frames_left)
		return descend(frames_left - 1) + padding[0];
	while (clock() < 2 * CLOCKS_PER_SEC) {
		for (int i = 0; i < 1000000; i++)
			sink++;
	}
	return 0;
}

int main(void)
{
	return descend(FRAMES) < 0;
}
