#include "builtin.h"
#include "util/base/file.h"
#include "util/export/export.h"
#include "util/session/analysis.h"
#include "util/session/ignored-options.h"

static const struct export_format *const formats[] = { &pprof_format, &firefox_format, &perfetto_format, &json_format,
	                                               &ctf_format };

struct convert_args {
	const char *input, *outputs[ARRAY_SIZE(formats)];
	bool all, tod;
	struct filter_options filter;
	struct analysis analysis;
};

#define OPTION_STRUCT struct convert_args
static const struct option convert_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_STRING(0, "to-pprof", outputs[0], "file", "write a profile for pprof and for profile stores"),
	OPT_STRING(0, "to-firefox", outputs[1], "file", "write a profile for the Firefox Profiler"),
	OPT_STRING(0, "to-perfetto", outputs[2], "file", "write samples, threads and scheduling for Perfetto"),
	OPT_STRING(0, "to-json", outputs[3], "file", "write each sample as JSON; an existing file needs --force"),
	OPT_STRING(0, "to-ctf", outputs[4], "folder", "write a CTF trace; an existing folder needs --force"),
	OPT_BOOL(0, "all", all, "with --to-ctf, also forks, exits, names and maps"),
	OPT_BOOL(0, "tod", tod, "with --to-ctf, times of day"),
	OPT_INCLUDE(profile_filter_option_table, filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_INCLUDE(weight_option_table, analysis.session),
	OPT_QUIET,
	OPT_END,
};

static int convert(struct cli *cli, struct convert_args *args, size_t format, struct error *err)
{
	auto_ptr(session) session = analysis__start(&args->analysis, cli, args->input, err);
	const char *path = args->outputs[format];
	const bool is_folder = formats[format]->is_folder;
	auto_struct(destination) to = { .name = path, .fd = -1 };
	struct export export = { session,
		                 &args->filter,
		                 .to = &to,
		                 .has_all_records = args->all,
		                 .has_wall_time = args->tod,
		                 .may_replace = !formats[format]->needs_force || args->analysis.session.force };

	if (!session)
		return -1;
	if (paths_name_one_file(path, strcmp(session->name, "stdin") ? session->name : "/dev/stdin"))
		return error__set(err, "%s is the recording itself. Name another file.", path);
	if ((!is_folder && destination__open(&to, path, export.may_replace, err)) ||
	    export__run(&export, formats[format], err) || (!is_folder && destination__publish(&to)))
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
		return command__usage_error(
			cli->command,
			"name one output, with --to-pprof, --to-firefox, --to-perfetto, --to-json or --to-ctf.");
	if ((args.all || args.tod) && formats[format] != &ctf_format)
		return command__usage_error(cli->command, "--all and --tod are for --to-ctf.");

	return analysis__finish(&args.analysis, NULL, convert(cli, &args, format, &err), &err);
}

static const struct command data_convert_command = {
	.name = "data convert",
	.summary = "Convert a recording to another tool's format",
	.usage = "data convert [<options>] (--to-pprof | --to-firefox | --to-perfetto | --to-json | --to-ctf) <file>",
	.options = convert_options,
	.run = run_convert,
};

const struct command data_command = {
	.name = "data",
	.summary = "Convert a recording for pprof, the Firefox Profiler, Perfetto and others",
	.usage = "data convert [<options>]",
	.subcommands = (const struct command *const[]){ &data_convert_command, NULL },
};
