#include "util/cli/command.h"

#include <errno.h>
#include <stdio.h>

static void format_synopsis(const struct command *command, struct outbuf *out)
{
	auto_free char *forms = xstrdup(command->usage);
	const char *label = " Usage:";

	outbuf__putc(out, '\n');
	for (char *rest = forms; rest; label = "    or:")
		outbuf__printf(out, "%s perf %s\n", label, strsep(&rest, "\n"));
	outbuf__putc(out, '\n');
}

void command__format_usage(const struct command *command, struct outbuf *out)
{
	format_synopsis(command, out);
	options__describe(command->options, out);
	outbuf__putc(out, '\n');
}

int command__usage_error(const struct command *command, const char *format, ...)
{
	struct outbuf text = { 0 };
	va_list args;

	va_start(args, format);
	outbuf__vprintf(&text, format, args);
	va_end(args);
	pr_error("%s", outbuf__string(&text));

	text.size = 0;
	format_synopsis(command, &text);
	outbuf__printf(&text, " 'perf %s%s-h' lists the options.\n", command->name, *command->name ? " " : "");
	fwrite(text.data, 1, text.size, stderr);
	outbuf__free(&text);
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

int command__parse(const struct command *command, const struct cli *cli, void *target, int argc, char **argv)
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

	const int operands = options__parse(command->options, target, argc, argv, command->runs_workload, &err);

	if (operands < 0 && err.code == OPTIONS_HELP_WANTED) {
		struct outbuf out = { 0 };

		command__format_usage(command, &out);
		command__print(&out);
		return -1;
	}
	if (operands < 0) {
		command__usage_error(command, "%s", err.text);
		return -1;
	}
	if (command->max_operands >= 0 && operands > command->max_operands) {
		command__usage_error(command, "unexpected argument '%s'.", argv[command->max_operands]);
		return -1;
	}
	return operands;
}
