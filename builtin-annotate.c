#include "builtin.h"
#include "ui/listing-options.h"
#include "ui/stdio/annotate.h"
#include "ui/tui/browse.h"
#include "util/base/threads.h"
#include "util/cli/ignored-options.h"
#include "util/script/script.h"

#define DATA_TYPE_ADVICE "It has no profiles by data type. 'perf mem report' shows the variables that are accessed."

struct annotate_args {
	struct report_request request;
	struct analysis analysis;
	struct annotate_options options;
	struct annotate_style style;
	const char *color;
	enum tristate source;
	enum interface interface;
	bool dump;
};

#define OPTION_STRUCT struct annotate_args
static const struct option annotate_option_table[] = {
	OPT_GROUP("Input"),
	OPT_STRINGS('i', "input", request.inputs, "file", "the recording; - is stdin; repeat it to merge recordings"),
	OPT_STRING('s', "symbol", request.filter.symbols, "name", "only this function"),
	OPT_GROUP("Output"),
	OPT_INCLUDE(interface_option_table, interface),
	OPT_BOOL(0, "stdio2", style.compact, "print text in the browser's shorter form"),
	OPT_INCLUDE(color_option_table, color),
	OPT_GROUP("Listing"),
	OPT_TRISTATE(0, "source", source, "put source lines among the instructions (default)"),
	OPT_BOOL(0, "source-only", options.source_only, "show source lines with their samples, and no instructions"),
	OPT_BOOL('l', "print-line", style.summary, "print each function's hottest lines before it"),
	OPT_BOOL('P', "full-paths", options.full_paths, "name files with their folders"),
	OPT_INCLUDE(listing_option_table, options),
	OPT_BOOL('n', "show-nr-samples", request.show_samples, "show sample counts, not percentages"),
	OPT_BOOL(0, "show-total-period", request.show_period, "show event counts, not percentages"),
	OPT_DOUBLE(0, "percent-limit", request.percent_limit, "percent", "leave out functions below this"),
	OPT_TRISTATE(0, "group", request.group, "show events side by side"),
	OPT_TRISTATE(0, "skip-empty", request.skips_empty, "leave out the columns of events without samples"),
	OPT_BOOL(0, "skip-missing", style.skip_missing, "pass over functions whose code cannot be read"),
	OPT_GROUP("Filters"),
	OPT_STRING('d', NULL, request.filter.dsos, "dso,...", "the same as --dsos"),
	OPT_INCLUDE(filter_option_table, request.filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_GROUP("Output"),
	OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded instead"),
	OPT_QUIET,
	OPT_HIDDEN,
	OPT_UNNEEDED('m', NULL, NONE, NULL, "the symbols of modules are always loaded"),
	OPT_LACKING(0, "data-type", DATA_TYPE_ADVICE),
	OPT_LACKING(0, "code-with-type", DATA_TYPE_ADVICE),
	OPT_LACKING(0, "type-stat", DATA_TYPE_ADVICE),
	OPT_LACKING(0, "insn-stat", DATA_TYPE_ADVICE),
	OPT_END,
};

static const struct config_default annotate_defaults[] = {
	{ "annotate.disassembler_style", "disassembler-style" },
	{ "annotate.objdump", "objdump" },
	{ 0 },
};

static const char *find_conflict(const struct annotate_args *args, int operands)
{
	const struct resolver_options *resolver = &args->analysis.session.resolver;

	if (operands && args->request.filter.symbols)
		return "the function is named twice. Separate several by commas.";
	if (args->request.show_samples && args->request.show_period)
		return "-n and --show-total-period exclude each other.";
	if (args->options.source_only && (args->source == TRISTATE_OFF || args->options.raw_bytes))
		return "--source-only does not go with --no-source or --asm-raw.";
	if (args->options.prefix_strip && !args->options.prefix)
		return "--prefix-strip needs --prefix.";
	if (resolver->max_stack || resolver->unwinder != UNWINDER_BUILT_IN)
		return "annotate reads no call stacks, so --max-stack and --unwinder do not apply.";
	return NULL;
}

/* The first option in use that the browser does not have. */
static const char *text_option(const struct annotate_args *args)
{
	if (args->style.compact || args->style.summary)
		return args->style.compact ? "--stdio2" : "-l";
	return args->color ? "--stdio-color" : args->style.skip_missing ? "--skip-missing" : NULL;
}

static int dump_records(struct cli *cli, struct annotate_args *args, struct error *err)
{
	const string_vec *inputs = &args->request.inputs;

	if (analysis__prepare(&args->analysis, cli, err))
		return -1;
	warn_about_ignored(cli, { true, ALL_BUT "--dump-raw-trace --stdio", "with -D. Leave out one of them." });
	pager__start(&cli->pager, &cli->config);
	for (size_t i = 0; i < MAX(inputs->count, (size_t)1); i++) {
		auto_ptr(session) session =
			analysis__open(&args->analysis, inputs->count ? inputs->items[i] : NULL, err);

		if (!session || raw_view__print(session, &(struct raw_view){ .records = true, .stats = true }, err))
			return -1;
	}
	return 0;
}

static int annotate(struct cli *cli, struct annotate_args *args, struct error *err)
{
	struct report report;

	args->options.hide_source = args->source == TRISTATE_OFF;
	args->options.value = args->request.show_samples  ? SHOW_SAMPLES
	                      : args->request.show_period ? SHOW_PERIOD
	                                                  : SHOW_PERCENT;
	if (choose_interface(&args->interface, text_option(args), config__get_bool(&cli->config, "tui.annotate", true),
	                     err) ||
	    terminal__wants_color(args->color, &cli->config, &args->style.color, err) ||
	    analysis__prepare(&args->analysis, cli, err))
		return -1;
	args->request.interactive = args->interface == INTERFACE_TUI;
	warn_about_ignored(cli,
	                   { args->options.hide_source && !args->request.interactive, "--prefix --prefix-strip",
	                     "with --no-source. Leave out one of them." },
	                   { args->options.source_only && !args->request.interactive, "--disassembler-style",
	                     "with --source-only. Leave out one of them." });

	pthread_t preparer;
	const bool prepares = workers__count(args->analysis.session.jobs) > 1 && annotator__prepare_aside(&preparer);
	int result = report__load(&report, &args->request, &args->analysis, NULL, err);

	if (prepares)
		pthread_join(preparer, NULL);
	if (!result && args->request.interactive) {
		result = browse_annotations(&report, &args->options, args->style.color, err);
	} else if (!result) {
		pager__start(&cli->pager, &cli->config);
		result = annotations__print(&report, &args->options, &args->style, err);
	}
	report__free(&report);
	return result;
}

static int run_annotate(struct cli *cli, int argc, char **argv)
{
	struct annotate_args args = { .request = { .sort = "dso,sym",
		                                   .graph = { .style = GRAPH_NONE },
		                                   .children = TRISTATE_OFF,
		                                   .branches = TRISTATE_OFF,
		                                   .addresses = true } };
	const int operands = command__parse(&annotate_command, cli, &args, argc, argv);
	const char *conflict = operands < 0 ? NULL : find_conflict(&args, operands);
	struct error err;
	int status = operands < 0 ? EXIT_USAGE : 0;

	if (operands > 0)
		args.request.filter.symbols = argv[0];
	if (conflict)
		status = command__usage_error(&annotate_command, "%s", conflict);
	else if (!status && (args.dump ? dump_records : annotate)(cli, &args, &err))
		status = command__fail(&err);
	analysis__free(&args.analysis);
	string_vec__free(&args.request.inputs);
	return status;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show the samples of each instruction and source line",
	.usage = "annotate [<options>] [<function>]",
	.options = annotate_option_table,
	.defaults = annotate_defaults,
	.max_operands = 1,
	.run = run_annotate,
};
