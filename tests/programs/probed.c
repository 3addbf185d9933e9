/* Calls with known arguments. Tests find lines by their LINE comments. With -DLIBRARY there is no main(). */
#include <stdlib.h>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

struct point {
	int x, y;
};

struct shape {
	char label[8];
	const char *name;
	struct point corners[3];
	short grid[2][3];
	unsigned int low : 3, high : 7;
	union {
		long area;
		unsigned char first_byte;
	};
	struct shape *next;
};

int counter = 41;
long zeroed[600];
const char *greeting = "hello";
volatile long sink;
__thread int per_thread;
__attribute__((section(".probes"))) volatile unsigned short shapes_tick_semaphore;

APART void consume(long value)
{
	sink += value;
}

APART long measure(struct shape *shape, int scale, const char *unit)
{
	long total = shape->area * scale; /* LINE first */

	consume(total);

	consume(total + *unit); /* LINE second */
	return total + 1;
}

APART long seven(long a, long b, long c, long d, long e, long f, long g, struct point pair)
{
	return a + b + c + d + e + f + g + pair.x * pair.y;
}

APART int by_value(struct point pair)
{
	return pair.x * pair.y;
}

static inline __attribute__((always_inline)) void inlined(int amount)
{
	consume(amount); /* LINE inlined */
	consume(amount);
}

APART void calls_once(int n)
{
	consume(0);
	inlined(n);
}

APART void calls_twice(int m, int n)
{
	consume(0);
	inlined(m);
	inlined(n);
}

APART void forgets(int early)
{
	consume(early); /* LINE early */
	consume(1);
	consume(2); /* LINE late */
	consume(3);
}

APART struct shape *following(struct shape *shape)
{
	static int calls = 9;

	sink = calls++;
	return shape->next;
}

APART void loops(int count)
{
	for (int i = 0; i < count; i++) {
		consume(i); /* LINE loop */
		if (shapes_tick_semaphore)
			STAP_PROBE3(shapes, tick, i, -5, counter);
	}
}

APART void run_all(int one)
{
	struct shape inner = { .name = "inner", .area = 77 };
	struct shape outer = { "box",   "outer", { { 1, 2 }, { 3, -4 } }, { { 1, 2, 3 }, { 4, 5, -6 } }, 5, 99,
		               { 300 }, &inner };

	zeroed[599] = 12;
	sink = measure(&outer, -2 * one, one ? "cm" : "");
	sink = seven(one, 2 * one, 3 * one, 4 * one, 5 * one, 6 * one, 7 * one, (struct point){ 8 * one, 9 * one });
	sink = by_value((struct point){ 6 * one, 7 * one });
	calls_once(10 * one);
	calls_twice(20 * one, 30 * one);
	forgets(55 * one);
	sink = following(&outer)->area + per_thread;
	loops(3 * one);
}

#ifndef LIBRARY
int main(int argc, char **argv)
{
	run_all(argc);
	return EXIT_SUCCESS;
}
#endif
