/*
 * known-writes [SCALE]: often() writes 1,000 bytes in 100 calls, seldom() SCALE times 9,000 in 3, and marked() 1,400
 * in 14, in two runs from a getppid() to a getuid(). nothing() writes none, and claims minus one.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static char bytes[1 << 16];
static int sink;

KEPT void put(long count)
{
	if (write(sink, bytes, count < 0 ? 0 : (size_t)count) < 0)
		abort();
}

#define WRITER(name, calls, size)                                                                                      \
	KEPT void name(long scale)                                                                                     \
	{                                                                                                              \
		for (int i = 0; i < (calls); i++)                                                                      \
			put((size)*scale);                                                                             \
	}

WRITER(often, 100, 10)
WRITER(seldom, 3, 3000)
WRITER(marked, 7, 100)
WRITER(nothing, 2, -1)

int main(int argc, char **argv)
{
	sink = open("/dev/null", O_WRONLY);
	often(1);
	for (int run = 0; run < 2; run++) {
		getppid();
		marked(1);
		getuid();
		nothing(1);
	}
	seldom(argc > 1 ? atoi(argv[1]) : 1);
	return 0;
}
