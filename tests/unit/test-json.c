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

static void expect_document(enum json_style style, const char *expected)
{
	auto_outbuf struct outbuf out = { 0 };
	struct json json = { .out = &out, .style = style };

	json__open(&json, NULL, '{');
	json__open(&json, "a", '[');
	json__signed(&json, NULL, -1);

	struct json fragment = { &out, style, .depth = 2, .follows = true };

	json__bool(&fragment, NULL, true);
	json__close(&json, ']');
	json__string(&json, "b", "c");
	json__close(&json, '}');
	assert_string_equal(outbuf__string(&out), expected);
}

static void the_writer_places_commas(UNUSED void **state)
{
	expect_document(JSON_COMPACT, "{\"a\":[-1,true],\"b\":\"c\"}");
	expect_document(JSON_SPACED, "{\"a\" : [-1, true], \"b\" : \"c\"}");
	expect_document(JSON_INDENTED, "{\n\t\"a\": [\n\t\t-1,\n\t\ttrue\n\t],\n\t\"b\": \"c\"\n}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_stays_as_it_is),
		cmocka_unit_test(quotes_and_controls_are_escaped),
		cmocka_unit_test(stray_bytes_become_text),
		cmocka_unit_test(the_writer_places_commas),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
