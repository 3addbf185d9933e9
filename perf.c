/* The command table and the options that come before a command. */
#include <fcntl.h>
#include <locale.h>

#include "builtin.h"
#include "util/base/signals.h"
#include "util/base/text.h"
#include "util/cli/completion.h"
#include "util/cli/manual.h"

/* clang-format off */
const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.inc"
	NULL,
};
/* clang-format on */

struct global_options {
	bool no_pager, help, version, build_options, list_commands, complete;
	const char *buildid_dir;
};

static int set_debug_level(UNUSED void *target, const char *value, struct error *err)
{
	auto_free char *settings = xstrdup(value);

	for (char *rest = settings; rest;) {
		char *level_text = strsep(&rest, ",");
		const char *name = strsep(&level_text, "=");
		int level = 1;

		if (level_text && !parse_int(level_text, &level))
			return error__set(err, "--debug %s needs a number, not '%s'.", name, level_text);
		if (!strcmp(name, "verbose"))
			log_level.verbose = level;
		else if (!strcmp(name, "ordered-events"))
			log_level.ordered_events = level;
		else
			return error__set(err, "--debug knows verbose and ordered-events, not '%s'.", name);
	}
	return 0;
}

static int show_build_options(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	struct global_options *options = target;

	/* -v is --version, and -vv adds the build options. */
	options->build_options = options->version;
	options->version = true;
	return 0;
}

#define OPTION_STRUCT struct global_options
static const struct option global_option_table[] = {
	OPT_BOOL('h', "help", help, "list the commands"),
	OPT_CALLBACK('v', "version", NONE, show_build_options, NULL, "show the version; twice for the build options"),
	OPT_BOOL(0, "no-pager", no_pager, "do not page the output"),
	OPT_STRING(0, "buildid-dir", buildid_dir, "directory", "the build-id cache, instead of ~/.debug"),
	OPT_CALLBACK(0, "debug", REQUIRED, set_debug_level, "name[=level],...", "trace verbose or ordered-events"),
	OPT_BOOL(0, "list-cmds", list_commands, "print the names of the commands"),
	OPT_BOOL(0, "complete", complete, "print what the last argument could become, for a shell"),
	OPT_END,
};

static const struct command perf_itself = {
	.name = "",
	.usage = "[<options>] <command> [<arguments>]",
	.options = global_option_table,
	.runs_workload = true,
	.max_operands = -1,
};

static const struct command *command_named(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

void format_overview(struct outbuf *out)
{
	command__format_usage(&perf_itself, out);
	outbuf__puts(out, " Commands:\n");
	for (const struct command *const *command = commands; *command; command++)
		outbuf__printf(out, "    %-15s %s\n", (*command)->name, (*command)->summary);
	outbuf__puts(out, "\n Topics:");
	for (size_t i = 0; manual__page_name(i); i++) {
		if (!command_named(manual__page_name(i)))
			outbuf__printf(out, " %s", manual__page_name(i));
	}
	outbuf__puts(out, "\n\n 'perf help <command or topic>' shows its manual page.\n\n");
}

static const struct command *find_command(const char *name)
{
	static const struct {
		const char *name, *nearest;
	} lacking[] = {
		{ "daemon", "Run 'perf record --switch-output' as a service; see 'perf help fleet'." },
		{ "iostat",
		  "Count the PCIe ports' events, which 'perf list uncore_iio' names, with 'perf stat -a -e'." },
		{ "test", "'perf check system' tries what this machine can profile." },
	};
	const struct command *found = command_named(name);
	struct suggestion suggestion = { .typed = name };
	struct error err;

	if (found)
		return found;
	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		if (!strcmp(name, lacking[i].name)) {
			pr_error("this perf lacks the command '%s'. %s", name, lacking[i].nearest);
			return NULL;
		}
	}
	for (const struct command *const *command = commands; *command; command++)
		suggestion__consider(&suggestion, (*command)->name);
	error__format(&err, 0, "'%s' is not a perf command. 'perf help' lists them.", name);
	suggestion__append_to(&suggestion, &err);
	command__fail(&err);
	return NULL;
}

static int run_command(struct cli *cli, int argc, char **argv)
{
	const struct command *command = find_command(argv[0]);
	struct outbuf out = { 0 };

	if (!command)
		return EXIT_FAILURE;
	if (argc > 1 && !strcmp(argv[1], "--help"))
		return help_command.run(cli, 1, (char *[]){ argv[0], NULL });
	if (argc > 1 && !strcmp(argv[1], "-h"))
		return command__print_usage(command);
	if (argc > 1 && !strcmp(argv[1], "--list-opts")) {
		command__list_options(command, &out);
		return command__print(&out);
	}
	return command__run(command, cli, argc - 1, argv + 1);
}

static int dispatch(struct cli *cli, const struct global_options *options, int argc, char **argv)
{
	struct outbuf out = { 0 };

	if (options->complete) {
		const struct command root = { .options = global_option_table, .subcommands = commands };

		command__complete(&root, argc, argv, &out);
		return command__print(&out);
	}
	if (options->version)
		return version_command.run(cli, options->build_options, (char *[]){ "--build-options", NULL });
	if (options->help)
		return help_command.run(cli, argc, argv);
	if (options->list_commands) {
		for (const struct command *const *command = commands; *command; command++)
			outbuf__printf(&out, "%s\n", (*command)->name);
		return command__print(&out);
	}
	if (argc)
		return run_command(cli, argc, argv);
	format_overview(&out);
	command__print(&out);
	return EXIT_FAILURE;
}

static char *choose_buildid_dir(const struct global_options *options, const struct config *config)
{
	const char *const choices[] = { options->buildid_dir, getenv("PERF_BUILDID_DIR"),
		                        config__get(config, "buildid.dir") };
	const char *home = getenv("HOME");

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		if (choices[i] && *choices[i])
			return strcmp(choices[i], "/dev/null") ? xstrdup(choices[i]) : NULL;
	}
	return home && *home ? xasprintf("%s/.debug", home) : NULL;
}

static void prepare_process(void)
{
	/* If stdout were closed, the next file that we open would take its place and receive our text. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			_exit(EXIT_FAILURE);
	}

	heap__prepare();

	/* Names are UTF-8 whatever the user's locale, and output must not depend on it. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signals__explain_truncated_maps();
}

int main(int argc, char **argv)
{
	struct global_options options = { 0 };
	struct cli cli = { 0 };
	struct error err;
	int status = EXIT_USAGE;

	prepare_process();
	for (int i = 0; i < argc; i++)
		vec_push(&cli.command_line, xstrdup(argv[i]));

	const int operands = argc ? command__parse(&perf_itself, &cli, &options, argc - 1, argv + 1) : 0;

	if (operands >= 0 && config__load(&cli.config, &err)) {
		status = command__fail(&err);
	} else if (operands >= 0) {
		auto_free char *buildid_dir = choose_buildid_dir(&options, &cli.config);

		cli.buildid_dir = buildid_dir;
		cli.pager.disabled = options.no_pager;
		status = dispatch(&cli, &options, operands, argv + 1);
	}
	if (status == EXIT_READER_LEFT)
		status = cli.pager.pid ? EXIT_SUCCESS : EXIT_FAILURE;
	if (!pager__finish(&cli.pager)) {
		pr_error("the pager did not start. Correct PERF_PAGER, core.pager or PAGER, or use 'perf --no-pager'.");
		status = EXIT_FAILURE;
	}
	config__free(&cli.config);
	vec_free(&cli.typed);
	string_vec__free(&cli.command_line);
	return status;
}
