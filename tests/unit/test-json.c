#include "tests/unit/unit.h"
#include "util/base/json.h"

static void expect(const char *text, size_t length, const char *json)
{
	struct outbuf out = { 0 };

	json__put_text(&out, text, length);
	assert_string_equal(outbuf__string(&out), json);
	outbuf__free(&out);
}

#define EXPECT(text, json) expect(text, sizeof(text) - 1, json)

static void text_stays_as_it_is(UNUSED void **state)
{
	EXPECT("", "\"\"");
	EXPECT("std::map<K, V>::find é 漢 🔥", "\"std::map<K, V>::find é 漢 🔥\"");
}

static void quotes_and_controls_are_escaped(UNUSED void **state)
{
	EXPECT("a\"b\\c", "\"a\\\"b\\\\c\"");
	EXPECT("\n\0\033[\177", "\"\\u000a\\u0000\\u001b[\\u007f\"");
	EXPECT("\xc2\x9b\xe2\x80\xa8", "\"\\u009b\\u2028\"");
}

static void stray_bytes_become_text(UNUSED void **state)
{
	EXPECT("\xff!\xe6\xbc", "\"\\\\xff!\\\\xe6\\\\xbc\"");
	EXPECT("\xc0\x80", "\"\\\\xc0\\\\x80\"");
	EXPECT("\xed\xa0\x80", "\"\\\\xed\\\\xa0\\\\x80\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_stays_as_it_is),
		cmocka_unit_test(quotes_and_controls_are_escaped),
		cmocka_unit_test(stray_bytes_become_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
