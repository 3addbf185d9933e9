#include "tests/unit/unit.h"
#include "util/base/markup.h"

static void assert_markup(const char *text, size_t length, const char *expected)
{
	struct outbuf out = { 0 };

	markup__put_text(&out, text, length);
	assert_string_equal(outbuf__string(&out), expected);
	outbuf__free(&out);
}

#define ASSERT_MARKUP(text, expected) assert_markup(text, sizeof(text) - 1, expected)

static void syntax_becomes_entities(UNUSED void **state)
{
	ASSERT_MARKUP("", "");
	ASSERT_MARKUP("</a x=\"'\">&lt;]]>", "&lt;/a x=&quot;&#39;&quot;&gt;&amp;lt;]]&gt;");
}

static void characters_stay(UNUSED void **state)
{
	ASSERT_MARKUP("naïve<日本>\xef\xbf\xbd😀", "naïve&lt;日本&gt;\xef\xbf\xbd😀");
}

static void what_xml_forbids_becomes_hex(UNUSED void **state)
{
	ASSERT_MARKUP("a\0\x1b\n\xff", "a\\x00\\x1b\\x0a\\xff");
	ASSERT_MARKUP("\xe6\x97<\xef\xbf", "\\xe6\\x97&lt;\\xef\\xbf");
	ASSERT_MARKUP("\xef\xbf\xbe\xef\xbf\xbf", "\\xef\\xbf\\xbe\\xef\\xbf\\xbf");
	ASSERT_MARKUP("\xed\xa0\x80\xc0\xbc\xf4\x90\x80\x80", "\\xed\\xa0\\x80\\xc0\\xbc\\xf4\\x90\\x80\\x80");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(syntax_becomes_entities),
		cmocka_unit_test(characters_stay),
		cmocka_unit_test(what_xml_forbids_becomes_hex),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
