#include "util/cli/command.h"

#include <errno.h>
#include <stdio.h>

#include "util/base/text.h"

static void format_synopsis(const struct command *command, struct outbuf *out)
{
	auto_free char *forms = xstrdup(command->usage);
	const char *label = " Usage:";

	outbuf__putc(out, '\n');
	for (char *rest = forms; rest; label = "    or:")
		outbuf__printf(out, "%s perf %s\n", label, strsep(&rest, "\n"));
	outbuf__putc(out, '\n');
}

const char *command__word(const struct command *command)
{
	const char *space = strrchr(command->name, ' ');

	return space ? space + 1 : command->name;
}

void command__format_usage(const struct command *command, struct outbuf *out)
{
	format_synopsis(command, out);
	if (command->options)
		options__describe(command->options, out);
	for (const struct command *const *each = command->subcommands; each && *each; each++) {
		outbuf__puts(out, each == command->subcommands ? "\n Subcommands:\n" : "");
		outbuf__printf(out, "    %-15s %s\n", command__word(*each), (*each)->summary);
	}
	outbuf__putc(out, '\n');
}

int command__print_usage(const struct command *command)
{
	struct outbuf out = { 0 };

	command__format_usage(command, &out);
	command__print(&out);
	return EXIT_USAGE;
}

bool is_help_option(const char *word)
{
	return !strcmp(word, "-h") || !strcmp(word, "--help");
}

int command__usage_error(const struct command *command, const char *format, ...)
{
	auto_outbuf struct outbuf text = { 0 };
	va_list args;

	va_start(args, format);
	outbuf__vprintf(&text, format, args);
	va_end(args);
	pr_error("%s", outbuf__string(&text));

	text.size = 0;
	format_synopsis(command, &text);
	outbuf__printf(&text, " 'perf %s%s-h' lists the options.\n", command->name, *command->name ? " " : "");
	fwrite(text.data, 1, text.size, stderr);
	return EXIT_USAGE;
}

int command__fail(const struct error *err)
{
	if (err->code == EPIPE)
		return EXIT_READER_LEFT;
	pr_error("%s", err->text);
	return EXIT_FAILURE;
}

int command__print(struct outbuf *out)
{
	struct error err;
	const int result = outbuf__flush(out, STDOUT_FILENO, &err);

	outbuf__free(out);
	return result ? command__fail(&err) : 0;
}

static bool is_preset(const struct cli *cli, const char *word)
{
	for (size_t i = 0; cli->preset && i < cli->preset->count; i++) {
		if (word == cli->preset->items[i])
			return true;
	}
	return false;
}

int command__parse(const struct command *command, struct cli *cli, void *target, int argc, char **argv)
{
	struct error err;

	for (const struct config_default *setting = command->defaults; setting && setting->variable; setting++) {
		const char *value = config__get(&cli->config, setting->variable);

		if (value && options__set(command->options, target, setting->long_name, value, &err)) {
			pr_error("config variable %s: %s\nChange it with 'perf config %s=VALUE'.", setting->variable,
			         err.text, setting->variable);
			return -1;
		}
	}
	cli->typed.count = 0;

	const int operands =
		options__parse(command->options, target, argc, argv, command->runs_workload, &cli->typed, &err);

	vec_keep_if(use, &cli->typed, !is_preset(cli, use->word));
	if (operands < 0 && err.code == OPTIONS_HELP_WANTED)
		command__print_usage(command);
	else if (operands < 0 && err.code == OPTIONS_LACKING)
		pr_error("%s", err.text);
	else if (operands < 0)
		command__usage_error(command, "%s", err.text);
	else if (command->max_operands >= 0 && operands > command->max_operands)
		command__usage_error(command, "unexpected argument '%s'.", argv[command->max_operands]);
	else
		return operands;
	return -1;
}

void command__list_options(const struct command *command, struct outbuf *out)
{
	if (command->options)
		options__list(command->options, out);
	for (const struct command *const *each = command->subcommands; each && *each; each++)
		command__list_options(*each, out);
}

const struct command *command__find_subcommand(const struct command *command, const char *word)
{
	const struct command *found = NULL;
	int matches = 0;

	for (const struct command *const *each = command->subcommands; *each; each++) {
		if (!strcmp(command__word(*each), word))
			return *each;
		if (!command->runs_workload && strlen(word) >= 3 && starts_with(command__word(*each), word)) {
			found = *each;
			matches++;
		}
	}
	return matches == 1 ? found : NULL;
}

static bool takes_next_word(const struct command *command, const char *argument)
{
	bool takes = command->options && options__takes_next_word(command->options, argument);

	/* Where the next word could be a program to run, the command's own options decide, if it has any. */
	if (command->runs_workload && command->options)
		return takes;
	for (const struct command *const *each = command->subcommands; each && *each && !takes; each++)
		takes = takes_next_word(*each, argument);
	return takes;
}

/* Whether no long option of the command or its subcommands begins like this argument. */
static bool is_unknown_option(const struct command *command, const char *argument)
{
	auto_outbuf struct outbuf names = { 0 };

	command__list_options(command, &names);

	return starts_with(argument, "--") &&
	       !memmem(outbuf__string(&names), names.size, argument, strcspn(argument, "="));
}

/* The value of such an option may have been taken for the subcommand. */
static bool refuse_if_lacking(const struct command *command, const char *argument)
{
	const struct option *option = *argument == '-' ? options__find(command->options, argument) : NULL;
	bool refused = option && option->kind == OPTION_LACKING;

	if (refused)
		pr_error("this perf lacks %.*s. %s", (int)strcspn(argument, "="), argument, option->help);
	for (const struct command *const *each = command->subcommands; each && *each && !refused; each++)
		refused = refuse_if_lacking(*each, argument);
	return refused;
}

static int refuse_subcommand(const struct command *command, const char *word)
{
	struct suggestion suggestion = { .typed = word };
	struct error err;

	if (!word)
		return command__usage_error(command, "perf %s needs a subcommand.", command->name);
	for (const struct command *const *each = command->subcommands; *each; each++)
		suggestion__consider(&suggestion, command__word(*each));
	error__format(&err, 0, "'%s' is not a subcommand of perf %s.", word, command->name);
	suggestion__append_to(&suggestion, &err);
	return command__usage_error(command, "%s", err.text);
}

int command__run(const struct command *command, struct cli *cli, int argc, char **argv)
{
	int at = 0;

	cli->command = command;
	if (!command->subcommands)
		return command->run ? command->run(cli, argc, argv) : command__run(command->inner, cli, argc, argv);
	while (at < argc && *argv[at] == '-' && strcmp(argv[at], "--") != 0)
		at += takes_next_word(command, argv[at]) ? 2 : 1;

	const struct command *subcommand = at < argc ? command__find_subcommand(command, argv[at]) : NULL;

	if (subcommand) {
		memmove(argv + 1, argv, (size_t)at * sizeof(*argv));
		return command__run(subcommand, cli, argc - 1, argv + 1);
	}
	if (command->run)
		return command->run(cli, argc, argv);
	if (argc && is_help_option(argv[0]))
		return command__print_usage(command);
	for (int i = 0; i < MIN(at, argc); i++) {
		if (refuse_if_lacking(command, argv[i]))
			return EXIT_USAGE;
	}
	if (argc && is_unknown_option(command, argv[0]))
		return command__usage_error(command, "unknown option '%s'.", argv[0]);
	return refuse_subcommand(command, at < argc ? argv[at] : NULL);
}

int command__run_with(const struct command *command, const char *const *preset, struct cli *cli, int argc, char **argv)
{
	auto_strings string_vec owned = { 0 };
	auto_vec string_vec words = { 0 };

	for (; *preset; preset++) {
		vec_push(&owned, xstrdup(*preset));
		vec_push(&words, *vec_last(&owned));
	}
	for (int i = 0; i < argc; i++)
		vec_push(&words, argv[i]);
	vec_push(&words, NULL);
	cli->preset = &owned;

	const int status = command__run(command, cli, (int)words.count - 1, words.items);

	cli->preset = NULL;
	return status;
}
