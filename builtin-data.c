#include "builtin.h"
#include "util/base/file.h"
#include "util/export/export.h"
#include "util/session/analysis.h"
#include "util/session/ignored-options.h"

static const struct export_format *const formats[] = { &pprof_format, &firefox_format, &json_format };

struct convert_args {
	const char *input, *outputs[ARRAY_SIZE(formats)];
	struct filter_options filter;
	struct analysis analysis;
};

#define OPTION_STRUCT struct convert_args
static const struct option convert_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_STRING(0, "to-pprof", outputs[0], "file", "write a profile for pprof and for profile stores"),
	OPT_STRING(0, "to-firefox", outputs[1], "file", "write a profile for the Firefox Profiler"),
	OPT_STRING(0, "to-json", outputs[2], "file", "write each sample as JSON; an existing file needs --force"),
	OPT_INCLUDE(profile_filter_option_table, filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_INCLUDE(weight_option_table, analysis.session),
	OPT_QUIET,
	OPT_END,
};

static int convert(struct cli *cli, struct convert_args *args, size_t format, struct error *err)
{
	auto_ptr(session) session = analysis__start(&args->analysis, cli, args->input, err);
	auto_struct(destination) to = { .fd = -1 };
	const char *path = args->outputs[format];

	if (!session)
		return -1;
	if (paths_name_one_file(path, strcmp(session->name, "stdin") ? session->name : "/dev/stdin"))
		return error__set(err, "%s is the recording itself. Name another file.", path);
	if (destination__open(&to, path, !formats[format]->needs_force || args->analysis.session.force, err) ||
	    export__run(&(struct export){ session, &args->filter, .to = &to }, formats[format], err) ||
	    destination__publish(&to))
		return -1;
	pr_info("[ perf data convert: Converted '%s' into %s data '%s' ]", session->name, formats[format]->title,
	        to.name);
	pr_info("[ perf data convert: Converted and wrote %.3f MB (%" PRIu64 " samples%s) ]", (double)to.size / MIB,
	        session->stats.records[PERF_RECORD_SAMPLE],
	        filter_options__any(&args->filter) ? " before the filters" : "");
	session__warn_about_ignored(session, cli);
	return 0;
}

static int run_convert(struct cli *cli, int argc, char **argv)
{
	struct convert_args args = { 0 };
	size_t format = 0, outputs = 0;
	struct error err;

	if (command__parse(cli->command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		outputs += args.outputs[i] != NULL;
		format = args.outputs[i] ? i : format;
	}
	if (outputs != 1 || !*args.outputs[format])
		return command__usage_error(cli->command, "name one file, with --to-pprof, --to-firefox or --to-json.");

	return analysis__finish(&args.analysis, NULL, convert(cli, &args, format, &err), &err);
}

static const struct command data_convert_command = {
	.name = "data convert",
	.summary = "Convert a recording to another tool's format",
	.usage = "data convert [<options>] (--to-pprof | --to-firefox | --to-json) <file>",
	.options = convert_options,
	.run = run_convert,
};

const struct command data_command = {
	.name = "data",
	.summary = "Convert a recording for pprof, the Firefox Profiler or JSON readers",
	.usage = "data convert [<options>]",
	.subcommands = (const struct command *const[]){ &data_convert_command, NULL },
};
