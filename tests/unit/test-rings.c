/* The default size of rings on machines that are larger and smaller than ours. */
#include "tests/unit/unit.h"

#include "util/capture/capture.h"

TEST(all_rings_together_take_at_most_512_mib)
{
	assert_int_equal(affordable_ring(32 * MIB, 16, 1024 * GIB), 32 * MIB);
	assert_int_equal(affordable_ring(32 * MIB, 17, 1024 * GIB), 16 * MIB);
	assert_int_equal(affordable_ring(32 * MIB, 256, 1024 * GIB), 2 * MIB);
	assert_int_equal(affordable_ring(2 * MIB, 4096, 1024 * GIB), 128 * KIB);
}

TEST(a_small_memory_gets_smaller_rings)
{
	assert_int_equal(affordable_ring(32 * MIB, 4, GIB), 8 * MIB);
	assert_int_equal(affordable_ring(2 * MIB, 4, 16 * MIB), 512 * KIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_rings_together_take_at_most_512_mib),
		cmocka_unit_test(a_small_memory_gets_smaller_rings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
