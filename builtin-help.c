#include "builtin.h"
#include "util/cli/manual.h"

static const struct option help_options[] = { OPT_END };

static int run_help(struct cli *cli, int argc, char **argv)
{
	struct outbuf out = { 0 };

	argc = command__parse(&help_command, cli, NULL, argc, argv);
	if (argc < 0)
		return EXIT_USAGE;
	if (!argc) {
		format_overview(&out);
	} else if (manual__format(argv[0], &out)) {
		pager__start(&cli->pager, &cli->config);
	} else {
		const struct command *command = find_command(argv[0]);

		if (!command)
			return EXIT_FAILURE;
		command__format_usage(command, &out);
	}
	return command__print(&out);
}

const struct command help_command = {
	.name = "help",
	.summary = "Show the manual page of a command or topic",
	.usage = "help [<command or topic>]",
	.options = help_options,
	.max_operands = 1,
	.run = run_help,
};
