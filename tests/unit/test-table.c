#include "tests/unit/unit.h"
#include "util/base/csv.h"
#include "util/base/statistics.h"

static void expect(const char *name, const char *separator, const char *field)
{
	auto_outbuf struct outbuf out = { 0 };

	csv__put_name(&out, name, separator);
	assert_string_equal(outbuf__string(&out), field);
}

TEST(a_name_is_one_field_and_no_formula)
{
	expect("", "-", "");
	expect("a b", ",", "a b");
	expect("map<K, \"V\">", ",", "\"map<K, \"\"V\"\">\"");
	expect("a:", "::", "\"a:\"");
	expect("=1", ",", "'=1");
	expect(" @a", ",", "' @a");
	expect("+a,b", ",", "\"'+a,b\"");
	expect("-1+1", ",", "'-1+1");
	expect("-001", ",", "-001");
	expect("\t=1\r\n", ",", "\\x09=1\\x0d\\x0a");
}

TEST(merged_accumulators_hold_all_values)
{
	struct accumulator all = { 0 }, first = { 0 }, second = { 0 };

	accumulator__add(&first, 4);
	accumulator__add(&second, 10);
	accumulator__add(&second, 1);
	accumulator__merge(&all, &first);
	accumulator__merge(&all, &(struct accumulator){ 0 });
	accumulator__merge(&all, &second);
	assert_true(all.count == 3 && all.sum == 15 && all.min == 1 && all.max == 10);
	assert_true(accumulator__mean(&all) == 5);
	assert_true(fabs(accumulator__error_percent(&all) - 100 * sqrt(7) / accumulator__mean(&all)) < 1e-9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_is_one_field_and_no_formula),
		cmocka_unit_test(merged_accumulators_hold_all_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
