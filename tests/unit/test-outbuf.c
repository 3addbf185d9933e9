#include <locale.h>
#include <math.h>

#include "tests/unit/unit.h"
#include "util/base/outbuf.h"

/* Also empties the buffer. */
static PRINTF(2, 3) void assert_holds(struct outbuf *out, const char *format, ...)
{
	char expected[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(expected, sizeof(expected), format, args);
	va_end(args);
	assert_string_equal(outbuf__string(out), expected);
	outbuf__free(out);
}

static void check_integer(u64 value, int width)
{
	struct outbuf out = { 0 };

	outbuf__put_hex(&out, value, width, ' ');
	assert_holds(&out, "%*" PRIx64, width, value);
	outbuf__put_hex(&out, value, width, '0');
	assert_holds(&out, "%0*" PRIx64, width, value);
	outbuf__put_unsigned(&out, value, width, ' ');
	assert_holds(&out, "%*" PRIu64, width, value);
	outbuf__put_unsigned(&out, value, width, '0');
	assert_holds(&out, "%0*" PRIu64, width, value);
	outbuf__put_signed(&out, (s64)value, width);
	assert_holds(&out, "%*" PRId64, width, (s64)value);
	outbuf__put_thousandths(&out, value, width + 4);
	assert_holds(&out, "%*" PRIu64 ".%03" PRIu64, width, value / 1000, value % 1000);
	outbuf__put_time(&out, value, width, true);
	assert_holds(&out, "%*" PRIu64 ".%09" PRIu64, width, value / NSEC_PER_SEC, value % NSEC_PER_SEC);
	outbuf__put_time(&out, value, width, false);
	assert_holds(&out, "%*" PRIu64 ".%06" PRIu64, width, value / NSEC_PER_SEC, value / 1000 % 1000000);
}

TEST(integers_match_printf)
{
	u64 seed = 3;

	for (int width = 0; width < 40; width++) {
		for (int bit = 0; bit < 64; bit++) {
			check_integer(BIT(bit), width);
			check_integer(BIT(bit) - 1, width);
			check_integer(-BIT(bit), width);
			check_integer(random_of_any_width(&seed), width);
		}
		for (u64 power = 1; power; power = power <= UINT64_MAX / 10 ? power * 10 : 0) {
			check_integer(power, width);
			check_integer(power - 1, width);
		}
	}
}

TEST(hundredths_match_printf)
{
	const double odd[] = { -0.0, -0.004, -12.345, 1e-300, 9999999.995, 1e7, 1e300, INFINITY, NAN };
	struct outbuf out = { 0 };

	for (int thousandths = 0; thousandths <= 101000; thousandths++) {
		outbuf__put_hundredths(&out, thousandths / 1000.0, thousandths % 9);
		assert_holds(&out, "%*.2f", thousandths % 9, thousandths / 1000.0);
		outbuf__put_three_decimals(&out, thousandths / 10000.0, thousandths % 13);
		assert_holds(&out, "%*.3f", thousandths % 13, thousandths / 10000.0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(odd); i++) {
		outbuf__put_hundredths(&out, odd[i], 7);
		assert_holds(&out, "%7.2f", odd[i]);
	}
}

TEST(printf_grows_the_buffer)
{
	struct outbuf out = { 0 };

	for (int width = 0; width < 1000; width++) {
		outbuf__putc(&out, '<');
		outbuf__printf(&out, "%*s>", width, "");
		assert_holds(&out, "<%*s>", width, "");
	}
}

TEST(names_cannot_steer_a_terminal)
{
	static const char *const cases[][2] = {
		{ "std::vector<int>::at(unsigned long) ~", "std::vector<int>::at(unsigned long) ~" },
		{ "\033[2J\r\n\t\177", "\\x1b[2J\\x0d\\x0a\\x09\\x7f" },
		{ "größe 関数 🙂", "größe 関数 🙂" },
		{ "\xc2\x9b", "\\xc2\\x9b" },          /* CSI as UTF-8 */
		{ "\x9b", "\\x9b" },                   /* and as one byte */
		{ "\xc0\x9b", "\\xc0\\x9b" },          /* an overlong escape */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
		{ "cut \xe9\x96", "cut \\xe9\\x96" },
	};
	struct outbuf out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		outbuf__put_name(&out, cases[i][0]);
		assert_holds(&out, "%s", cases[i][1]);
	}
}

TEST(every_byte_is_judged_at_every_position)
{
	struct outbuf out = { 0 };

	for (int byte = 0; byte < 256; byte++) {
		for (int at = 0; at < 19; at++) {
			char text[] = "~ ~ ~ ~ ~ ~ ~ ~ ~ ~";

			text[at] = (char)byte;
			outbuf__put_escaped(&out, text, sizeof(text) - 1);
			if (byte >= ' ' && byte <= '~')
				assert_holds(&out, "%s", text);
			else
				assert_holds(&out, "%.*s\\x%02x%s", at, text, byte, text + at + 1);
		}
	}
}

TEST(padding_counts_columns)
{
	struct outbuf out = { 0 };

	if (!setlocale(LC_CTYPE, "C.UTF-8")) {
		print_message("# needs the C.UTF-8 locale\n");
		skip();
	}
	outbuf__put_name_padded(&out, "関数", 6);
	outbuf__put_name_padded(&out, "\n", -6);
	outbuf__put_name_padded(&out, "too long", 3);
	outbuf__put_name_padded(&out, "", 2);
	assert_holds(&out, "  関数\\x0a  too long  ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_match_printf),
		cmocka_unit_test(hundredths_match_printf),
		cmocka_unit_test(printf_grows_the_buffer),
		cmocka_unit_test(names_cannot_steer_a_terminal),
		cmocka_unit_test(every_byte_is_judged_at_every_position),
		cmocka_unit_test(padding_counts_columns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
