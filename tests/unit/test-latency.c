/* Upstream's labels, the percentiles against a sorted list, and the kernel's lines in each of their forms. */
#include "tests/unit/unit.h"
#include "util/cmd/ftrace/graph.h"
#include "util/cmd/ftrace/histogram.h"

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static void test_percentiles(UNUSED void **state)
{
	auto_struct(histogram) histogram = { 0 };
	auto_vec u64_vec all = { 0 };

	for (u64 i = 1; i <= 5000; i++) {
		vec_push(&all, hash_pair(i, 0) >> (24 + i % 40));
		histogram__add(&histogram, *vec_last(&all));
	}
	vec_sort(&all, compare_numbers);
	for (u64 share = 1; share <= 1000; share++) {
		const u64 exact = all.items[share * 5 - 1];

		assert_in_range(histogram__percentile(&histogram, share), exact - exact / 500, exact + exact / 500);
	}
}

static void assert_bucket(struct histogram_style style, u64 ns, const char *label)
{
	auto_struct(histogram) histogram = { .style = style };
	auto_outbuf struct outbuf out = { 0 };

	histogram.style.hide_empty = true;
	histogram__add(&histogram, ns);
	histogram__format(&histogram, &out);

	char *row = strchr(outbuf__string(&out), '\n') + 1;

	assert_string_equal(strsep(&row, "|"), label);
}

static void test_buckets(UNUSED void **state)
{
	const struct histogram_style doubling = { 0 }, linear = { .range = 300, .highest = 1500 };

	assert_bucket(doubling, 999, "     0 -    1 us ");
	assert_bucket(doubling, 1000, "     1 -    2 us ");
	assert_bucket(doubling, 1023999, "   512 - 1024 us ");
	assert_bucket(doubling, 1024000, "     1 -    2 ms ");
	assert_bucket(doubling, 11740000, "     8 -   16 ms ");
	assert_bucket(doubling, 2 * NSEC_PER_SEC, "     1 - ...  s  ");
	assert_bucket((struct histogram_style){ .in_nanoseconds = true }, 1500, "     1 -    2 us ");
	assert_bucket((struct histogram_style){ .in_nanoseconds = true }, 10285630, "     1 - ...  ms ");
	assert_bucket(linear, 0, "     0 -  300 us ");
	assert_bucket(linear, 900000, "   900 - 1200 us ");
	assert_bucket(linear, 1499999, "  1.20 - 1.50 ms ");
	assert_bucket(linear, 1500000, "  1.50 - ...  ms ");
	assert_bucket((struct histogram_style){ .range = 300, .lowest = 1000 }, 999000, "     0 - 1000 us ");
	assert_bucket((struct histogram_style){ .range = 300, .lowest = 1000 }, 7000000, "  7.00 - ...  ms ");
}

static void test_profile(UNUSED void **state)
{
	char text[] = " 1)               |  do_nanosleep() {\n"
		      " 1) + 82.573 us   |    leaf();\n"
		      " 0)   1.001 us    |    leaf();\n"
		      " 0)  sleep-1 => us -2\n"
		      "CPU:0 [LOST 12 EVENTS]\n"
		      " 1)   0.250 us    |    brd_insert [brd]();\n"
		      " 1)   0.750 us    |    } /* brd_insert [brd] */\n"
		      " 1) $ 12345678 us |  } /* do_nanosleep ret=0x0 */";
	auto_struct(function_times) times = { 0 };
	auto_outbuf struct outbuf out = { 0 };

	for (char *rest = text; rest;)
		graph__read_line(strsep(&rest, "\n"), function_times__add, &times);
	function_times__format(&times, &(struct table_style){ 0 }, &out);
	assert_string_equal(outbuf__string(&out), "# Total (us)   Avg (us)   Max (us)      Count   Function\n"
	                                          "12345678.000 12345678.000 12345678.000          1   do_nanosleep\n"
	                                          "      83.574     41.787     82.573          2   leaf\n"
	                                          "       1.000      0.500      0.750          2   brd_insert [brd]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_percentiles),
		cmocka_unit_test(test_buckets),
		cmocka_unit_test(test_profile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
