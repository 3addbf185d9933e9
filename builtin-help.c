#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/completion.h"
#include "util/cli/manual.h"

static const struct option help_options[] = { OPT_END };

static int refuse_page(const char *name)
{
	struct suggestion suggestion = { .typed = name };
	struct error err;

	for (size_t i = 0; manual__page_name(i); i++)
		suggestion__consider(&suggestion, manual__page_name(i));
	error__format(&err, 0, "'%s' is not a command or topic. 'perf help' lists them.", name);
	suggestion__append_to(&suggestion, &err);
	return command__fail(&err);
}

static int run_help(struct cli *cli, int argc, char **argv)
{
	struct outbuf out = { 0 };

	argc = command__parse(&help_command, cli, NULL, argc, argv);
	if (argc < 0)
		return EXIT_USAGE;
	if (argc && !manual__format(argv[0], &out))
		return refuse_page(argv[0]);
	if (argc)
		pager__start(&cli->pager, &cli->config);
	else
		format_overview(&out);
	return command__print(&out);
}

static void offer_pages(struct completion *completion)
{
	for (size_t i = 0; manual__page_name(i); i++)
		completion__offer(completion, manual__page_name(i), "");
}

const struct command help_command = {
	.name = "help",
	.summary = "Show the manual page of a command or topic",
	.usage = "help [<command or topic>]",
	.options = help_options,
	.max_operands = 1,
	.offer_operands = offer_pages,
	.run = run_help,
};
