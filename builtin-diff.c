#include "builtin.h"
#include "ui/stdio/diff.h"
#include "util/base/text.h"
#include "util/script/script.h"

#define EXIT_REGRESSION 2

struct diff_args {
	struct diff_request request;
	struct analysis analysis;
	struct text_style style;
	bool dump;
};

static int set_method(void *target, const char *value, struct error *err)
{
	return diff_request__parse_method(&((struct diff_args *)target)->request, value, err);
}

static int set_separator(void *target, const char *value, struct error *err)
{
	((struct diff_args *)target)->style.separator = value;
	return *value && strcmp(value, ".")
	               ? 0
	               : error__set(err, "'%s' cannot separate numbers. Give -t a comma or the like.", value);
}

static int set_limit(void *target, const char *value, struct error *err)
{
	struct diff_request *request = &((struct diff_args *)target)->request;
	auto_free char *number = xstrndup(value, strlen(value) - ends_with(value, "%"));

	request->has_limit = true;
	return parse_double(number, &request->limit) && request->limit >= 0
	               ? 0
	               : error__set(err, "--fail-above expects a percentage of 0 or more, not '%s'.", value);
}

#define OPTION_STRUCT struct diff_args
static const struct option diff_options[] = {
	OPT_GROUP("Comparison"),
	OPT_CALLBACK('c', "compute", REQUIRED, set_method, "method", "delta-abs (default), delta, ratio or wdiff:A,B"),
	OPT_BOOL('b', "baseline-only", request.baseline_only, "only rows that the baseline has"),
	OPT_STRING('s', "sort", request.sort, "key,...", "what makes a row; the default is dso,symbol"),
	OPT_INT('o', "order", request.order, 0, "n", "order the rows by this recording's column; 0 is the baseline"),
	OPT_BOOL('p', "period", request.show_period, "add columns of event counts"),
	OPT_BOOL('F', "formula", request.show_formula, "add columns of how each change is computed"),
	OPT_INCLUDE(percentage_option_table, request.relative),
	OPT_CALLBACK('t', "field-separator", REQUIRED, set_separator, "text",
	             "separate fields by this instead of aligning them"),
	OPT_BOOL(0, "children", request.children, "count a sample for its callers too"),
	OPT_INT(0, "baselines", request.baselines, 1, "n", "the first n recordings are runs of the baseline"),
	OPT_CALLBACK(0, "fail-above", REQUIRED, set_limit, "percent",
	             "exit with 2 if a cost rose by more than this part of the baseline's total"),
	OPT_BOOL(0, "shares", request.limits_shares, "make --fail-above judge shares, not costs"),

	/* Not filter_option_table: here -c is the method, and -C the threads. */
	OPT_GROUP("Filters"),
	OPT_STRING('C', "comms", request.filter.comms, "comm,...", "only threads with these names"),
	OPT_STRING(0, "pid", request.filter.pids, "pid,...", "only these processes"),
	OPT_STRING(0, "tid", request.filter.tids, "tid,...", "only these threads"),
	OPT_STRING(0, "cpu", request.filter.cpus, "cpus", "only these CPUs"),
	OPT_STRING(0, "time", request.filter.time, "start,end", "only this span of time"),
	OPT_STRING('d', "dsos", request.filter.dsos, "dso,...", "only code in these binaries"),
	OPT_STRING('S', "symbols", request.filter.symbols, "name,...", "only these functions"),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_INCLUDE(weight_option_table, analysis.session),
	OPT_GROUP("Output"),
	OPT_QUIET,
	OPT_HIDDEN,
	OPT_BOOL('D', "dump-raw-trace", dump, "first print every record of each recording"),
	OPT_UNNEEDED('m', NULL, NONE, NULL, "the symbols of modules are always loaded"),
	OPT_LACKING(0, "cycles-hist", "'perf report -b' shows the cycles of each recording's blocks."),
	OPT_LACKING(0, "stream", "'perf flame --diff' compares whole stacks."),
	OPT_END,
};

static const struct config_default diff_defaults[] = {
	{ "diff.compute", "compute" },
	{ "diff.order", "order" },
	{ "hist.percentage", "percentage" },
	{ 0 },
};

static int dump_inputs(struct diff_args *args, struct error *err)
{
	for (u32 i = 0; i < args->request.input_count; i++) {
		auto_ptr(session) session = analysis__open(&args->analysis, args->request.inputs[i], err);

		if (!session || raw_view__print(session, &(struct raw_view){ .records = true, .stats = true }, err))
			return -1;
	}
	return 0;
}

static int print_diff(struct cli *cli, struct diff_args *args)
{
	auto_struct(diff) diff = { 0 };
	struct error err;

	if (analysis__prepare(&args->analysis, cli, &err) || diff__load(&diff, &args->request, &args->analysis, &err))
		return command__fail(&err);
	analysis__warn_about_changed_files(&args->analysis);
	pager__start(&cli->pager, &cli->config);
	if (args->dump && dump_inputs(args, &err))
		return command__fail(&err);

	const ssize_t rises = diff__print(&diff, &args->style, &err);

	return rises < 0 ? command__fail(&err) : rises ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static int run_diff(struct cli *cli, int argc, char **argv)
{
	struct diff_args args = { .request = { .order = 1, .baselines = 1 } };
	const int operands = command__parse(&diff_command, cli, &args, argc, argv);
	const char *const usual[] = { "perf.data.old", operands == 1 ? argv[0] : "perf.data" };

	args.request.inputs = operands < 2 ? usual : (const char *const *)argv;
	args.request.input_count = (u32)MAX(operands, 2);
	args.style.quiet = log_level.verbose < 0;
	args.style.is_verbose = log_level.verbose > 0;

	const int status = operands < 0 ? EXIT_USAGE : print_diff(cli, &args);

	analysis__free(&args.analysis);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare recordings with a baseline",
	.usage = "diff [<options>] [[<baseline>] <recording>...]",
	.options = diff_options,
	.defaults = diff_defaults,
	.max_operands = -1,
	.run = run_diff,
};
