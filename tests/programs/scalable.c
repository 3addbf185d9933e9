/* arm64: spends its time below a frame whose size depends on the vector length. Usage: scalable MILLISECONDS [BYTES] */
#include <arm_sve.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void leaf(svuint64_t *vector)
{
	for (int i = 0; i < 100000; i++)
		sink += (unsigned long)vector;
}

__attribute__((noipa)) static void with_vector(void)
{
	svuint64_t vector = svdup_u64(sink);

	leaf(&vector);
	sink++;
}

int main(int argc, char **argv)
{
	if (argc > 2 && prctl(PR_SVE_SET_VL, atol(argv[2])) != atol(argv[2]))
		return 1;
	while (clock() < atol(argv[1]) * (CLOCKS_PER_SEC / 1000))
		with_vector();
	return 0;
}
