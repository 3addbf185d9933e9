#include "builtin.h"
#include "util/base/file.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/list/catalog.h"

struct list_args {
	struct catalog_query query;
	struct listing_style style;
	const char *output;
	bool json, names_only;
};

static int explain_more(UNUSED void *target, UNUSED const char *value, UNUSED struct error *err)
{
	log_level.verbose++;
	return 0;
}

#define OPTION_STRUCT struct list_args
static const struct option list_options[] = {
	OPT_BOOL('j', "json", json, "print JSON"),
	OPT_BOOL(0, "raw-dump", names_only, "print only the names of the events that can be opened"),
	OPT_BOOL('d', "desc", style.descriptions, "print descriptions, as by default"),
	OPT_BOOL('v', "long-desc", style.long_descriptions, "also describe the event that a unit mask belongs to"),
	OPT_BOOL(0, "details", style.details, "print each event's encoding"),
	OPT_STRING(0, "unit", query.pmu, "pmu", "only the events of this PMU"),
	OPT_BOOL(0, "unsupported", query.with_unsupported, "also the hardware events that this machine lacks"),
	OPT_CALLBACK(0, "debug", NONE, explain_more, NULL, "show each attempt to open an event"),
	OPT_UNNEEDED(0, "deprecated", NONE, NULL, "no event is hidden as deprecated"),
	OPT_STRING('o', "output", output, "file", "write to this file"),
	OPT_END,
};

static int write_listing(struct cli *cli, const struct catalog *catalog, const struct list_args *args,
                         struct error *err)
{
	auto_outbuf struct outbuf out = { 0 };

	if (args->json)
		catalog__format_json(catalog, &out);
	else if (args->names_only)
		catalog__format_names(catalog, &out);
	else
		catalog__format_text(catalog, &args->style, &out);
	if (!args->output && !args->names_only)
		pager__start(&cli->pager, &cli->config);
	if (!args->output)
		return outbuf__flush(&out, STDOUT_FILENO, err);
	return overwrite_file(args->output, out.data, out.size) ? error__errno(err, "cannot write %s", args->output)
	                                                        : 0;
}

static int run_list(struct cli *cli, int argc, char **argv)
{
	struct list_args args = { .query.config = &cli->config, .style.descriptions = true };
	auto_struct(catalog) catalog = { 0 };
	struct error err;

	argc = command__parse(&list_command, cli, &args, argc, argv);
	if (argc < 0)
		return EXIT_USAGE;
	args.query.buildid_dir = cli->buildid_dir;
	if (args.names_only && (args.json || args.style.details || args.style.long_descriptions))
		return command__usage_error(&list_command,
		                            "--raw-dump prints only names. Leave out -j, -v and --details.");
	warn_about_ignored(cli,
	                   { args.json || args.style.long_descriptions, "--no-desc", "with -j or -v. Leave it out." });

	catalog_query__parse(&args.query, argc, argv);

	const bool failed = catalog__collect(&catalog, &args.query, &err) || write_listing(cli, &catalog, &args, &err);

	/* Scripts take any text for a match. */
	if (!failed && !catalog.events.count && isatty(STDOUT_FILENO))
		pr_info("This machine has no such event. 'perf list' alone shows those that it has.");
	string_vec__free(&args.query.patterns);
	return failed ? command__fail(&err) : 0;
}

const struct command list_command = {
	.name = "list",
	.summary = "List the events of this machine",
	.usage = "list [<options>] "
		 "[hw|sw|tool|cache|pmu|vendor|raw|breakpoint|sdt|tracepoint|metric|metricgroup|<glob>]...",
	.options = list_options,
	.max_operands = -1,
	.run = run_list,
};
