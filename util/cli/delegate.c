#include "util/cli/delegate.h"

#include "util/base/text.h"

static bool is_in_table(const struct option *table, const char *word)
{
	auto_free char *positive = starts_with(word, "--no-") ? xasprintf("--%s", word + strlen("--no-")) : NULL;
	const struct option *flag = positive ? options__find(table, positive) : NULL;

	return options__find(table, word) || (flag && flag->kind == OPTION_BOOL);
}

int delegate__take_options(const struct command *own, struct cli *cli, void *target, const struct command *inner,
                           int *argc, char **argv)
{
	auto_vec string_vec taken = { 0 };
	bool only_operands = false;
	int kept = 0, operands = 0;
	struct error err;

	for (int at = 0; at < *argc; at++) {
		char *word = argv[at];

		if (only_operands || *word != '-' || !word[1]) {
			only_operands |= inner->runs_workload;
			argv[kept++] = word;
			operands++;
		} else if (is_in_table(own->options, word)) {
			vec_push(&taken, word);
			if (at + 1 < *argc && options__takes_next_word(own->options, word))
				vec_push(&taken, argv[++at]);
		} else {
			only_operands = !strcmp(word, "--");
			argv[kept++] = word;
			if (at + 1 < *argc && options__takes_next_word(inner->options, word))
				argv[kept++] = argv[++at];
		}
	}
	*argc = kept;
	argv[kept] = NULL;
	vec_push(&taken, NULL);
	cli->typed.count = 0;
	if (options__parse(own->options, target, (int)taken.count - 1, taken.items, false, &cli->typed, &err) < 0) {
		if (err.code == OPTIONS_LACKING)
			pr_error("%s", err.text);
		else
			command__usage_error(own, "%s", err.text);
		operands = -1;
	}
	return operands;
}

static bool chooses_tasks(const struct command *inner, int argc, char *const *argv)
{
	static const char *const options[] = { "-p", "-t", "-u", "--pid", "--tid", "--uid" };

	for (int at = 0; at < argc && *argv[at] == '-' && strcmp(argv[at], "--") != 0;
	     at += options__takes_next_word(inner->options, argv[at]) ? 2 : 1) {
		if (starts_with_any(argv[at], options, ARRAY_SIZE(options)))
			return true;
	}
	return false;
}

int delegate__run_on_all_cpus(const struct command *inner, const char *const *preset, struct cli *cli, int argc,
                              char **argv)
{
	auto_vec VEC(const char *) words = { 0 };

	if (!chooses_tasks(inner, argc, argv))
		vec_push(&words, "-a");
	do
		vec_push(&words, *preset);
	while (*preset++);

	return command__run_with(inner, words.items, cli, argc, argv);
}
