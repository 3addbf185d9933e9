#include "tests/unit/unit.h"
#include "util/cli/config.h"

static void assert_value(const char *text, const char *name, const char *expected)
{
	struct config config = { 0 };
	struct error err = { 0 };

	config__parse(&config, text, "file", &err);
	assert_string_equal(err.text, "");
	assert_non_null(config__get(&config, name));
	assert_string_equal(config__get(&config, name), expected);
	config__free(&config);
}

static void assert_refused(const char *text, const char *place)
{
	struct config config = { 0 };
	struct error err = { 0 };

	assert_int_equal(config__parse(&config, text, "file", &err), -1);
	assert_contains(err.text, place);
	config__free(&config);
}

TEST(line_endings_and_a_byte_order_mark_make_no_difference)
{
	assert_value("[a]\nb = c\n", "a.b", "c");
	assert_value("[a]\r\n\r\nb = c\r\n", "a.b", "c");
	assert_value("\xef\xbb\xbf[a]\r\nb = c", "a.b", "c");
	assert_value("\xef\xbb\xbf# comment\r\n[a]\r\nb = \"c \"\r\n", "a.b", "c ");
}

TEST(syntax)
{
	assert_value("[Report]\n\tChildren=No\n", "report.children", "No");
	assert_value("[a] # x = y\nb = c d ; comment\n", "a.b", "c d");
	assert_value("[a]\nb = \"#;\\\"\\\\\\n\"\n", "a.b", "#;\"\\\n");
	assert_value("[a]\nb = x=y\n", "a.b", "x=y");
	assert_value("[a]\nb\n", "a.b", "true");
	assert_value("[a]\nb =\n", "a.b", "");
	assert_value("[a]\nb = 1\n[c]\nb = 2\n[a]\nB = 3\n", "a.b", "3");
}

TEST(errors_name_the_line)
{
	assert_refused("b = c\n", "file, line 1");
	assert_refused("\r\n[a\r\n", "file, line 2");
	assert_refused("[a]\n\nb = \"open\n", "file, line 3");
	assert_refused("[a]\ntwo words = c\n", "file, line 2");
	assert_refused("[]\n", "file, line 1");
	assert_refused("[a] = b\n", "file, line 1");
}

TEST(utf16_is_refused_and_a_missing_file_is_empty)
{
	const struct memory_file file = memory_file__new("\xff\xfe[\0a\0]\0", 8);
	struct config config = { 0 };
	struct error err;

	assert_int_equal(config__load_file(&config, file.path, &err), -1);
	assert_contains(err.text, "UTF-8");
	assert_int_equal(config__load_file(&config, "/dev/null/absent", &err), 0);
	assert_int_equal(config.entries.count, 0);
	close(file.fd);
}

/* The file's text after storing one variable. */
static char *stored(const char *before, const char *name, const char *value)
{
	char path[] = "/tmp/test-config.XXXXXX";
	auto_close const int fd = mkstemp(path);
	struct error err;

	assert_int_equal(write_all(fd, before, strlen(before)), 0);

	const int result = config__store(path, name, value, &err);
	char *after = read_file(path, NULL);

	unlink(path);
	assert_int_equal(result, 0);
	return after;
}

TEST(storing_keeps_the_rest_of_the_file)
{
	auto_free char *replaced = stored("# mine\n[a]\nx = 1\n\nB = old\n[c]\nb = 2", "a.b", "new");
	auto_free char *added = stored("[a]\nx = 1", "c.d", "e");
	auto_free char *windows = stored("\xef\xbb\xbf[a]\r\n\r\nb = old\r\nx = 1\r\n", "a.b", "new");

	assert_string_equal(replaced, "# mine\n[a]\n\tb = new\nx = 1\n\n[c]\nb = 2\n");
	assert_string_equal(added, "[a]\nx = 1\n[c]\n\td = e\n");
	assert_value(windows, "a.b", "new");
	assert_value(windows, "a.x", "1");
}

TEST(any_stored_value_reads_back)
{
	for (int byte = 1; byte < 256; byte++) {
		const char values[][4] = { { (char)byte }, { (char)byte, 'x' }, { 'x', (char)byte }, { 0 } };

		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			auto_free char *text = stored("", "a.b", values[i]);

			assert_value(text, "a.b", values[i]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(line_endings_and_a_byte_order_mark_make_no_difference),
		cmocka_unit_test(syntax),
		cmocka_unit_test(errors_name_the_line),
		cmocka_unit_test(utf16_is_refused_and_a_missing_file_is_empty),
		cmocka_unit_test(storing_keeps_the_rest_of_the_file),
		cmocka_unit_test(any_stored_value_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
