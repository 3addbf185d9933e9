#include "builtin.h"
#include "util/base/text.h"

struct config_args {
	bool list, user, system;
};

#define OPTION_STRUCT struct config_args
static const struct option config_options[] = {
	OPT_BOOL('l', "list", list, "show every variable"),
	OPT_BOOL(0, "user", user, "use only the user's file"),
	OPT_BOOL(0, "system", system, "use only " SYSTEM_CONFIG_PATH),
	OPT_END,
};

static void show(const char *name, const char *value, struct outbuf *out)
{
	outbuf__put_name_between(out, "", name, "=");
	outbuf__put_name_between(out, "", value, "\n");
}

static int show_or_store(const struct config *config, const char *path, char *argument, struct outbuf *out,
                         struct error *err)
{
	const char *name = trim(strsep(&argument, "="));
	const char *value = config__get(config, name);

	if (argument && !path)
		return error__set(err, "there is no config file to write. Set HOME or PERF_CONFIG.");
	if (argument)
		return config__store(path, name, trim(argument), err);
	if (!strchr(name, '.'))
		return error__set(err, "'%s' is not a variable name. Write it as section.name.", name);
	if (value)
		show(name, value, out);
	return 0;
}

static int run_config(struct cli *cli, int argc, char **argv)
{
	struct config_args args = { 0 };
	auto_struct(config) one_file = { 0 };
	struct outbuf out = { 0 };
	struct error err;

	argc = command__parse(&config_command, cli, &args, argc, argv);
	if (argc < 0)
		return EXIT_USAGE;
	if (args.user && args.system)
		return command__usage_error(&config_command, "--user and --system exclude each other.");
	if (args.list && argc)
		return command__usage_error(&config_command, "--list takes no variables.");

	auto_free char *path = args.system ? xstrdup(SYSTEM_CONFIG_PATH) : config__user_path();
	const struct config *config = args.user || args.system ? &one_file : &cli->config;
	int result = config == &one_file && path ? config__load_file(&one_file, path, &err) : 0;

	for (size_t i = 0; !argc && i < config->entries.count; i++)
		show(config->entries.items[i].name, config->entries.items[i].value, &out);
	for (int i = 0; !result && i < argc; i++)
		result = show_or_store(config, path, argv[i], &out, &err);

	const int status = command__print(&out);

	return result ? command__fail(&err) : status;
}

const struct command config_command = {
	.name = "config",
	.summary = "Show and set variables in a config file",
	.usage = "config [--user | --system] [<section.name>[=<value>]...]\nconfig [--user | --system] --list",
	.options = config_options,
	.max_operands = -1,
	.run = run_config,
};
