#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/completion.h"
#include "util/cmd/check/check.h"

static const struct option check_options[] = {
	OPTION_ENTRY(QUIET, NONE, 'q', "quiet", NULL, "print nothing; the exit status is the answer", ),
	OPT_END,
};

static int answer(bool is_yes, struct outbuf *out)
{
	if (log_level.verbose < 0)
		out->size = 0;
	return command__print(out) ?: is_yes ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_feature(struct cli *cli, int argc, char **argv)
{
	struct outbuf out = { 0 };
	auto_strings string_vec names = { 0 };
	bool all_on = true;

	argc = command__parse(cli->command, cli, NULL, argc, argv);
	if (argc < 0)
		return EXIT_USAGE;
	split_list(&names, argc ? argv[0] : "", ",");
	if (!names.count)
		return command__usage_error(cli->command, "name a feature, such as libelf.");
	vec_for_each(name, &names) {
		struct error err;
		const struct build_feature *feature = feature__find(*name, &err);

		if (!feature)
			log_line(0, "Error: ", "%s", err.text);
		all_on &= feature && feature__describe(feature, &out);
	}
	return answer(all_on, &out);
}

static void offer_features(struct completion *completion)
{
	for (size_t i = 0; feature__at(i); i++)
		completion__offer(completion, feature__name(feature__at(i)), "");
}

static int run_system(struct cli *cli, int argc, char **argv)
{
	struct outbuf out = { 0 };

	if (command__parse(cli->command, cli, NULL, argc, argv) < 0)
		return EXIT_USAGE;
	return answer(check_system(&out), &out);
}

static const struct command feature_subcommand = {
	.name = "check feature",
	.summary = "Say whether this build has some features",
	.usage = "check feature [-q] <feature,...>",
	.options = check_options,
	.max_operands = 1,
	.offer_operands = offer_features,
	.run = run_feature,
};

static const struct command system_subcommand = {
	.name = "check system",
	.summary = "Say what this user can profile here, and how to get the rest",
	.usage = "check system [-q]",
	.options = check_options,
	.run = run_system,
};

const struct command check_command = {
	.name = "check",
	.summary = "Say what can be profiled here, and what this build has",
	.usage = "check system [-q]\ncheck feature [-q] <feature,...>",
	.subcommands = (const struct command *const[]){ &system_subcommand, &feature_subcommand, NULL },
};
