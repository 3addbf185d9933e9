#include <limits.h>
#include <locale.h>

#include "tests/unit/unit.h"
#include "util/base/build-id.h"
#include "util/base/text.h"

#define assert_parses(parser, text, variable, expected)                                                                \
	do {                                                                                                           \
		assert_true(parser(text, &(variable)));                                                                \
		assert_int_equal(variable, expected);                                                                  \
	} while (0)

TEST(whole_numbers)
{
	static const char *const malformed[] = { "", " ", "-1", "1x", "0x", "1 2", "1.5", "18446744073709551616" };
	u64 value;
	int number;

	assert_parses(parse_u64, " 99\n", value, 99);
	assert_parses(parse_u64, "010", value, 10);
	assert_parses(parse_u64, "0XfF", value, 255);
	assert_parses(parse_u64, "18446744073709551615", value, UINT64_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_false(parse_u64(malformed[i], &value));
	assert_parses(parse_int, "-7", number, -7);
	assert_parses(parse_int, "2147483647", number, INT_MAX);
	assert_false(parse_int("2147483648", &number));
	assert_false(parse_int("--1", &number));
}

TEST(fractions_and_truth_values)
{
	double number;
	bool value;

	assert_true(parse_double(" 0.25 ", &number) && number == 0.25);
	assert_false(parse_double("", &number));
	assert_false(parse_double("nan", &number));
	assert_false(parse_double("1e999", &number));
	assert_false(parse_double("1,5", &number));
	assert_parses(parse_bool, "Yes", value, true);
	assert_parses(parse_bool, "off", value, false);
	assert_parses(parse_bool, " true\r\n", value, true);
	assert_false(parse_bool("maybe", &value));
	assert_false(parse_bool("on off", &value));
	assert_false(parse_bool("", &value));
}

TEST(sizes_and_durations)
{
	static const char *const malformed[] = { "", "K", "-1K", "1Q", "1KK", "inf", "nan", "9999999999G" };
	u64 value;

	assert_parses(parse_size, "4096", value, 4096);
	assert_parses(parse_size, "64k", value, 65536);
	assert_parses(parse_size, "1.5M", value, 1572864);
	assert_parses(parse_size, " 2 GiB ", value, 2147483648);
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_false(parse_size(malformed[i], &value));
	assert_true(parse_duration("100us", NSEC_PER_SEC, &value) && value == 100000);
	assert_true(parse_duration("0.1", NSEC_PER_SEC, &value) && value == 100000000);
	assert_true(parse_duration("2m", 1, &value) && value == 120000000000);
	assert_true(parse_duration("123456.123456789s", 1, &value) && value == 123456123456789);
	assert_false(parse_duration("5 weeks", 1, &value));
}

TEST(lines_and_lists)
{
	char text[] = "\xef\xbb\xbfone\r\n\r\n  two ", *rest = text;
	string_vec parts = { 0 };

	assert_string_equal(next_line(&rest), "one");
	assert_string_equal(next_line(&rest), "");
	assert_string_equal(next_line(&rest), "two");
	assert_null(next_line(&rest));

	split_list(&parts, ",a b, ,c;", ",;");
	assert_int_equal(parts.count, 2);
	assert_string_equal(parts.items[0], "a b");
	assert_string_equal(parts.items[1], "c");
	string_vec__free(&parts);
}

TEST(clipping_never_splits_a_character)
{
	static const size_t bytes_for_columns[] = { 0, 1, 1, 4, 7, 8, 8 };
	const char *text = "a関e\xcc\x81z";

	if (!setlocale(LC_CTYPE, "C.UTF-8")) {
		print_message("# needs the C.UTF-8 locale\n");
		skip();
	}
	assert_int_equal(text_width(text, strlen(text)), 5);
	for (size_t columns = 0; columns < ARRAY_SIZE(bytes_for_columns); columns++)
		assert_int_equal(text_clip(text, strlen(text), columns), bytes_for_columns[columns]);
}

TEST(suggestions_are_near_or_absent)
{
	static const char *const words[] = { "record", "report", "script", "stat" };
	static const char *const cases[][2] = {
		{ "reprot", "report" }, { "recrd", "record" }, { "STAT", "stat" }, { "banana", "" }, { "", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct suggestion suggestion = { .typed = cases[i][0] };

		for (size_t word = 0; word < ARRAY_SIZE(words); word++)
			suggestion__consider(&suggestion, words[word]);
		assert_string_equal(suggestion.best, cases[i][1]);
	}
}

TEST(build_ids_survive_as_text)
{
	const struct build_id padded = build_id__from("\x01\xab\xff\0\0\0", 6);
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id;

	assert_true(build_id__parse(&id, "01abff"));
	assert_string_equal(build_id__format(&id, text), "01abff");
	assert_true(build_id__equal(&id, &padded));
	assert_false(build_id__parse(&id, "01a"));
	assert_false(build_id__parse(&id, "01xy"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_numbers),
		cmocka_unit_test(fractions_and_truth_values),
		cmocka_unit_test(sizes_and_durations),
		cmocka_unit_test(lines_and_lists),
		cmocka_unit_test(clipping_never_splits_a_character),
		cmocka_unit_test(suggestions_are_near_or_absent),
		cmocka_unit_test(build_ids_survive_as_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
