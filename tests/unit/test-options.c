#include "tests/unit/unit.h"
#include "util/base/text.h"
#include "util/cli/options.h"

struct shared {
	int jobs;
};

struct settings {
	bool all, no_inherit;
	enum tristate children;
	int frequency;
	u64 size;
	const char *output, *level, *graph;
	string_vec events;
	struct shared shared;
};

static int take_level(void *target, const char *value, struct error *err UNUSED)
{
	((struct settings *)target)->level = value ? value : "default";
	return 0;
}

static int take_graph(void *target, const char *value, struct error *err UNUSED)
{
	((struct settings *)target)->graph = value ? value : "default";
	return 0;
}

#define OPTION_STRUCT struct shared
static const struct option shared_table[] = {
	OPT_INT(0, "jobs", jobs, 1, "n", "threads"),
	OPT_END,
};
#undef OPTION_STRUCT

#define OPTION_STRUCT struct settings
static const struct option table[] = {
	OPT_BOOL('a', "all", all, "everything"),
	OPT_BOOL('i', "no-inherit", no_inherit, "no children"),
	OPT_TRISTATE(0, "children", children, "accumulate"),
	OPT_INT('F', "freq", frequency, 1, "hz", "frequency"),
	OPT_SIZE(0, "all-size", size, "limit"),
	OPT_STRING('o', "output", output, "file", "where to write"),
	OPT_STRINGS('e', "event", events, "event", "what to count"),
	OPT_CALLBACK('z', "level", ATTACHED, take_level, "n", "compress"),
	OPT_CALLBACK('g', "graph", FOLLOWING, take_graph, "kind", "call graph"),
	OPT_INCLUDE(shared_table, shared),
	OPT_END,
};

struct parsed {
	struct settings settings;
	char operands[256];
	struct error err;
};

static struct parsed parse_words(bool stop_at_operand, const char *const *words)
{
	struct parsed parsed = { 0 };
	char *argv[32];
	int argc = 0;

	while ((argv[argc] = (char *)words[argc]))
		argc++;

	const int count = options__parse(table, &parsed.settings, argc, argv, stop_at_operand, NULL, &parsed.err);

	assert_int_equal(count < 0, parsed.err.text[0] != 0);
	for (int i = 0, used = 0; i < count; i++)
		used += snprintf(parsed.operands + used, sizeof(parsed.operands) - (size_t)used, "[%s]", argv[i]);
	if (count >= 0)
		assert_null(argv[count]);
	return parsed;
}

#define parse(...) parse_words(false, (const char *const[]){ __VA_ARGS__, NULL })
#define parse_to_operand(...) parse_words(true, (const char *const[]){ __VA_ARGS__, NULL })

TEST(values_may_be_attached_or_follow)
{
	assert_int_equal(parse("-F99").settings.frequency, 99);
	assert_int_equal(parse("-F 99").settings.frequency, 99);
	assert_int_equal(parse("-aiF", "99").settings.frequency, 99);
	assert_int_equal(parse("--freq=1", "--freq", "99").settings.frequency, 99);
	assert_int_equal(parse("--all-size=2K").settings.size, 2048);
	assert_int_equal(parse("--jobs", "3").settings.shared.jobs, 3);
	assert_string_equal(parse("-o", "-").settings.output, "-");
	assert_string_equal(parse("--output=a=b").settings.output, "a=b");
}

TEST(optional_values)
{
	assert_string_equal(parse("-z3").settings.level, "3");
	assert_string_equal(parse("-z=3").settings.level, "3");
	assert_string_equal(parse("-z", "3").settings.level, "default");
	assert_string_equal(parse("-z", "3").operands, "[3]");
	assert_string_equal(parse("-g", "flat").settings.graph, "flat");
	assert_string_equal(parse("-g", "-a").settings.graph, "default");
	assert_string_equal(parse("-g").settings.graph, "default");
}

TEST(flags_turn_off_and_names_shorten)
{
	assert_true(parse("--all").settings.all);
	assert_false(parse("-a", "--no-all").settings.all);
	assert_false(parse("-i", "--inherit").settings.no_inherit);
	assert_int_equal(parse("-a").settings.children, TRISTATE_UNSET);
	assert_int_equal(parse("--chil").settings.children, TRISTATE_ON);
	assert_int_equal(parse("--no-chil").settings.children, TRISTATE_OFF);
}

TEST(repeated_options_accumulate)
{
	struct parsed parsed = parse("-e", "one", "--event=two");

	assert_int_equal(parsed.settings.events.count, 2);
	assert_string_equal(parsed.settings.events.items[1], "two");
	string_vec__free(&parsed.settings.events);
}

TEST(operands)
{
	assert_string_equal(parse("x", "-a", "-", "--", "-F", "--").operands, "[x][-][-F][--]");
	assert_string_equal(parse_to_operand("-a", "ls", "-a", "--", "").operands, "[ls][-a][--][]");
	assert_false(parse_to_operand("ls", "-a").settings.all);
}

TEST(mistakes_are_named)
{
	assert_contains(parse("-aQ").err.text, "unknown option '-Q'");
	assert_contains(parse("--ouptut").err.text, "Did you mean '--output'?");
	assert_contains(parse("--al").err.text, "several options");
	assert_contains(parse("--all=1").err.text, "takes no value");
	assert_contains(parse("-o").err.text, "needs a value: <file>");
	assert_contains(parse("-F", "0").err.text, "at least 1, not '0'");
	assert_contains(parse("--all-size", "big").err.text, "not 'big'");
	assert_contains(parse("--no-freq").err.text, "unknown option");
}

TEST(settings_from_a_config_file)
{
	struct settings settings = { 0 };
	struct error err;

	assert_int_equal(options__set(table, &settings, "children", "false", &err), 0);
	assert_int_equal(settings.children, TRISTATE_OFF);
	assert_int_equal(options__set(table, &settings, "inherit", "false", &err), 0);
	assert_true(settings.no_inherit);
	assert_int_equal(options__set(table, &settings, "jobs", "5", &err), 0);
	assert_int_equal(settings.shared.jobs, 5);
	assert_int_equal(options__set(table, &settings, "all", "perhaps", &err), -1);
	assert_contains(err.text, "true or false");
}

TEST(help_covers_included_tables)
{
	struct outbuf out = { 0 };

	options__describe(table, &out);
	assert_contains(outbuf__string(&out), "    -F, --freq <hz>               frequency\n");
	assert_contains(outbuf__string(&out), "    -z, --level[=<n>]             compress\n");
	assert_contains(outbuf__string(&out), "        --jobs <n>                threads\n");
	out.size = 0;
	options__list(table, &out);
	assert_true(ends_with(outbuf__string(&out), "-g\n--graph\n--jobs\n"));
	outbuf__free(&out);
}

TEST(groups_merge_and_hidden_entries_and_aliases_work)
{
	struct choices {
		bool a, b, c, d;
	} choices = { 0 };
#undef OPTION_STRUCT
#define OPTION_STRUCT struct choices
	static const struct option grouped[] = {
		OPT_GROUP("One"),
		OPT_BOOL('a', "all", a, "A"),
		OPT_ALIAS("all-of-them"),
		OPT_GROUP("Two"),
		OPT_BOOL('b', NULL, b, "B"),
		OPT_HIDDEN,
		OPT_BOOL('c', NULL, c, "C"),
		OPT_GROUP("One"),
		OPT_BOOL('d', NULL, d, "D"),
		OPT_END,
	};
	auto_outbuf struct outbuf out = { 0 };
	char alias[] = "--all-of", hidden[] = "-c", *argv[] = { alias, hidden, NULL };
	struct error err;

	options__describe(grouped, &out);
	assert_string_equal(outbuf__string(&out), " One:\n"
	                                          "    -a, --all                     A\n"
	                                          "    -d                            D\n"
	                                          "\n Two:\n"
	                                          "    -b                            B\n");
	assert_int_equal(options__parse(grouped, &choices, 2, argv, false, NULL, &err), 0);
	assert_true(choices.a && choices.c);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_may_be_attached_or_follow),
		cmocka_unit_test(optional_values),
		cmocka_unit_test(groups_merge_and_hidden_entries_and_aliases_work),
		cmocka_unit_test(flags_turn_off_and_names_shorten),
		cmocka_unit_test(repeated_options_accumulate),
		cmocka_unit_test(operands),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(settings_from_a_config_file),
		cmocka_unit_test(help_covers_included_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
