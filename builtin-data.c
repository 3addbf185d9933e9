#include "builtin.h"
#include "util/base/file.h"
#include "util/export/export.h"
#include "util/session/analysis.h"
#include "util/session/ignored-options.h"

struct convert_args {
	const char *input, *pprof, *firefox, *json;
	struct analysis analysis;
};

struct conversion {
	const char *path, *format;
	export_fn *export;
	bool may_replace;
};

#define OPTION_STRUCT struct convert_args
static const struct option convert_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_STRING(0, "to-pprof", pprof, "file", "write a profile for pprof and for profile stores"),
	OPT_STRING(0, "to-firefox", firefox, "file", "write a profile for the Firefox Profiler"),
	OPT_STRING(0, "to-json", json, "file", "write each sample as JSON; an existing file needs --force"),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_QUIET,
	OPT_END,
};

static const struct command data_convert_command;

static int convert(struct session *session, const struct conversion *conversion, struct error *err)
{
	struct destination to;
	struct progress progress;

	if (paths_name_one_file(conversion->path, strcmp(session->name, "stdin") ? session->name : "/dev/stdin"))
		return error__set(err, "%s is the recording itself. Name another file.", conversion->path);
	progress__start(&progress, "Reading samples");

	const bool failed = destination__open(&to, conversion->path, conversion->may_replace, err) ||
	                    conversion->export(session, &progress, &to, err) || destination__publish(&to, err);

	if (!failed) {
		pr_info("[ perf data convert: Converted '%s' into %s data '%s' ]", session->name, conversion->format,
		        to.name);
		pr_info("[ perf data convert: Converted and wrote %.3f MB (%" PRIu64 " samples) ]",
		        (double)to.size / MIB, session->stats.records[PERF_RECORD_SAMPLE]);
	}
	destination__close(&to);
	return failed ? -1 : 0;
}

static struct conversion choose_conversion(const struct convert_args *args)
{
	if (args->pprof)
		return (struct conversion){ args->pprof, "pprof", export_pprof, true };
	if (args->firefox)
		return (struct conversion){ args->firefox, "Firefox Profiler", export_firefox, true };
	return (struct conversion){ args->json, "JSON", export_json, args->analysis.session.force };
}

static int run_convert(struct cli *cli, int argc, char **argv)
{
	struct convert_args args = { 0 };
	struct error err;

	if (command__parse(&data_convert_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;

	const struct conversion conversion = choose_conversion(&args);

	if (!!args.pprof + !!args.firefox + !!args.json != 1 || !*conversion.path)
		return command__usage_error(&data_convert_command,
		                            "name one file, with --to-pprof, --to-firefox or --to-json.");

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);
	const bool failed = !session || convert(session, &conversion, &err);

	if (!failed)
		session__warn_about_ignored(session, cli);
	analysis__warn_about_changed_files(&args.analysis);
	session__delete(session);
	analysis__free(&args.analysis);
	return failed ? command__fail(&err) : 0;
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
