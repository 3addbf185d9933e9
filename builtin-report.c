#include "builtin.h"
#include "ui/listing-options.h"
#include "ui/stdio/report.h"
#include "ui/tui/browse.h"
#include "util/base/text.h"
#include "util/report/ignored-options.h"
#include "util/report/tasks.h"
#include "util/script/script.h"

struct report_args {
	struct report_request request;
	struct analysis analysis;
	struct text_style style;
	struct annotate_options annotate;
	const char *color;
	enum interface interface;
	bool header, header_only, stats, dump, unsorted, tasks, maps;
};

static int set_graph(void *target, const char *value, struct error *err)
{
	struct report_request *request = &((struct report_args *)target)->request;

	request->graph_requested = true;
	return value ? graph_options__parse(&request->graph, value, err) : 0;
}

static int set_thread_style(void *target, const char *value, struct error *err)
{
	const bool is_raw = !strcmp(value, "raw");

	((struct report_args *)target)->request.raw_threads = is_raw;
	return is_raw || !strcmp(value, "normal") ? 0 : error__set(err, "--pretty is normal or raw, not '%s'.", value);
}

static int set_caller_order(void *target, UNUSED const char *value, struct error *err)
{
	return graph_options__parse(&((struct report_args *)target)->request.graph, "caller", err);
}

static int set_time_quantum(void *target, const char *value, struct error *err)
{
	u64 *quantum = &((struct report_args *)target)->request.time_quantum;

	return parse_duration(value, 1, quantum) && *quantum
	               ? 0
	               : error__set(err, "--time-quantum expects a duration such as 10ms, not '%s'.", value);
}

#define OPTION_STRUCT struct report_args
static const struct option report_options[] = {
	OPT_GROUP("Input"),
	OPT_STRINGS('i', "input", request.inputs, "file", "the recording; - is stdin; repeat it to merge recordings"),
	OPT_GROUP("Output"),
	OPT_INCLUDE(interface_option_table, interface),
	OPT_GROUP("Rows and columns"),
	OPT_INCLUDE(report_option_table, request),
	OPT_STRING('F', "fields", request.fields, "key,...", "the columns: overhead, samples, period and sort keys"),
	OPT_BOOL(0, "show-cpu-utilization", request.show_cpu_modes,
	         "add columns for the kernel's and user code's shares"),
	OPT_ALIAS("showcpuutilization"),
	OPT_GROUP("Stacks"),
	OPT_CALLBACK('g', "call-graph", FOLLOWING, set_graph, "style,threshold,order,...", "how call graphs are shown"),
	OPT_CALLBACK('G', "inverted", NONE, set_caller_order, NULL, "show call graphs from callers down"),
	OPT_BOOL(0, "no-inline", request.no_inlines, "leave inlined functions out of call graphs"),
	OPT_GROUP("Rows and columns"),
	OPT_STRING('p', "parent", request.parent, "regex", "add a column for the innermost caller that matches"),
	OPT_BOOL('x', "exclude-other", request.exclude_other, "only samples that have such a caller"),
	OPT_CALLBACK(0, "time-quantum", REQUIRED, set_time_quantum, "duration", "the step of the time key"),
	OPT_BOOL(0, "ns", request.nanoseconds, "show the time key in nanoseconds"),
	OPT_TRISTATE(0, "skip-empty", request.skips_empty, "leave out the columns of events without samples too"),
	OPT_TRISTATE('b', "branch-stack", request.branches, "count taken branches instead of samples"),
	OPT_BOOL(0, "latency", request.latency, "weight each sample by how few threads were running"),
	OPT_BOOL(0, "mem-mode", request.memory, "show memory accesses, weighted by latency"),
	OPT_GROUP("Output"),
	OPT_STRING('t', "field-separator", style.separator, "text", "separate fields by this instead of aligning them"),
	OPT_INCLUDE(width_option_table, style),
	OPT_INCLUDE(color_option_table, color),
	OPT_GROUP("Other views"),
	OPT_BOOL(0, "header", header, "print the recording's header first"),
	OPT_BOOL(0, "header-only", header_only, "print only the header"),
	OPT_BOOL('I', "show-info", request.header_details, "print the header with the CPUs, caches and nodes"),
	OPT_BOOL(0, "stats", stats, "count the records of each type"),
	OPT_BOOL(0, "tasks", tasks, "list the threads under their parents"),
	OPT_BOOL(0, "mmaps", maps, "the same, with each process's mappings"),
	OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded"),
	OPT_BOOL('T', "threads", request.show_threads, "end with each thread's counts, from record -s"),
	OPT_INCLUDE(profile_filter_option_table, request.filter),
	OPT_GROUP("Filters"),
	OPT_STRING(0, "symbol-filter", request.filter.symbol_part, "text", "only functions whose names hold this"),
	OPT_STRING(0, "socket-filter", request.sockets, "socket,...", "only the CPUs of these sockets"),
	OPT_STRING(0, "parallelism", request.parallelisms, "n,...", "only samples taken while this many threads ran"),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_INCLUDE(weight_option_table, analysis.session),
	OPT_GROUP("Output"),
	OPT_QUIET,
	OPT_HIDDEN,
	OPT_BOOL(0, "disable-order", unsorted, "with -D, print the records in the order of the file"),
	OPT_CALLBACK(0, "pretty", REQUIRED, set_thread_style, "normal|raw",
	             "with raw, -T prints a line for each count"),
	OPT_UNNEEDED('m', NULL, NONE, NULL, "the symbols of modules are always loaded"),
	OPT_LACKING(0, "gtk", "Use --tui, or 'perf flame' for a page."),
	OPT_LACKING(0, "samples", "'perf script -S FUNCTION' lists a function's samples."),
	OPT_LACKING(0, "show-ref-call-graph", "With --group, all events stand beside the first one's call graphs."),
	OPT_LACKING(0, "total-cycles", "'-b -s srcline_from,srcline_to,cycles' gives the cycles of each block."),
	OPT_INCLUDE(browser_listing_option_table, annotate),
	OPT_END,
};

static const struct config_default report_defaults[] = {
	{ "report.percent-limit", "percent-limit" },
	{ "hist.percentage", "percentage" },
	{ 0 },
};

static int read_graph_config(const struct config *config, struct graph_options *graph, struct error *err)
{
	static const char *const variables[] = { "call-graph.print-type", "call-graph.order", "call-graph.sort-key",
		                                 "call-graph.threshold" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = config__get(config, variables[i]);

		if (value && graph_options__parse(graph, value, err)) {
			error__append(err, " It comes from the config variable %s.", variables[i]);
			return -1;
		}
	}
	return 0;
}

/* True is the default already, and must not insist on it as the option does. */
static enum tristate configured_off(const struct config *config, const char *variable)
{
	return config__get_bool(config, variable, true) ? TRISTATE_UNSET : TRISTATE_OFF;
}

static int print_raw_view(struct report_args *args, const char *path, struct error *err)
{
	auto_ptr(session) session = analysis__open(&args->analysis, path, err);
	auto_outbuf struct outbuf tasks = { 0 };
	const struct raw_view view = {
		.header = args->header || args->header_only,
		.details = args->request.header_details,
		.unsorted = args->unsorted,
		.records = args->dump && !args->header_only,
		.stats = (args->dump || args->stats) && !args->header_only,
	};

	if (!session || raw_view__print(session, &view, err))
		return -1;
	if (args->header_only || !args->tasks)
		return 0;
	return tasks__format(session, args->maps, &tasks, err) ?: outbuf__flush(&tasks, STDOUT_FILENO, err);
}

/* The first option in use that the browser does not have. */
static const char *text_option(const struct report_args *args)
{
	const struct report_request *request = &args->request;
	const struct {
		bool is_used;
		const char *name;
	} options[] = {
		{ args->header || args->header_only, "--header" },
		{ args->stats, "--stats" },
		{ args->dump, "-D" },
		{ args->style.separator, "-t" },
		{ args->color, "--stdio-color" },
		{ args->tasks, args->maps ? "--mmaps" : "--tasks" },
		{ request->show_threads, "-T" },
		{ request->graph.style == GRAPH_FLAT || request->graph.style == GRAPH_FOLDED, "-g flat or folded" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (options[i].is_used)
			return options[i].name;
	}
	return NULL;
}

static int print_report(struct cli *cli, struct report_args *args, struct error *err)
{
	const string_vec *inputs = &args->request.inputs;
	struct outbuf headers = { 0 };
	struct report report;
	int result = 0;

	warn_about_ignored(cli, { !args->dump, "--disable-order", "without -D." });
	if (args->header_only || args->stats || args->dump || args->tasks) {
		warn_about_ignored(cli,
		                   { args->header_only, ALL_BUT "--header-only --header --show-info --stdio",
		                     "with --header-only. Use --header to see more." },
		                   { !args->header_only && args->tasks,
		                     ALL_BUT "--tasks --mmaps --header --show-info --stdio",
		                     "with --tasks or --mmaps. Leave it out." },
		                   { !args->header_only && !args->tasks,
		                     ALL_BUT "--stats --dump-raw-trace --disable-order --header --show-info --stdio",
		                     "with --stats or -D, which show records as they are stored. Leave it out." });
		pager__start(&cli->pager, &cli->config);
		for (size_t i = 0; !result && i < MAX(inputs->count, (size_t)1); i++)
			result = print_raw_view(args, inputs->count ? inputs->items[i] : NULL, err);
		return result;
	}
	args->request.interactive = args->interface == INTERFACE_TUI;
	result = report__load(&report, &args->request, &args->analysis,
	                      args->header || args->request.interactive ? &headers : NULL, err);
	if (!result) {
		report__warn_about_ignored(&report, cli);
		warn_about_ignored(cli,
		                   { args->style.color && args->style.separator && report.graph.style == GRAPH_NONE,
		                     "--stdio-color", "with -t, whose fields are plain. Leave out one of them." },
		                   { !args->request.interactive, LISTING_OPTIONS,
		                     "in text. It styles the browser's annotations." });
		analysis__warn_about_changed_files(&args->analysis);
	}
	if (!result && args->request.interactive &&
	    report__has_samples(&report, report__next_table(&report, UINT32_MAX, true))) {
		result = browse(&report, NULL, &args->style, &args->annotate, &headers, &cli->config, err);
	} else if (!result) {
		pager__start(&cli->pager, &cli->config);
		result = report__print(&report, &args->style, args->header ? &headers : NULL, err);
	}
	report__free(&report);
	outbuf__free(&headers);
	return result;
}

static bool has_filters(const struct report_args *args)
{
	const struct session_options *session = &args->analysis.session;

	return filter_options__any(&args->request.filter) || args->request.sockets || args->request.parallelisms ||
	       session->switch_on || session->switch_off;
}

static int run_report(struct cli *cli, int argc, char **argv)
{
	struct report_args args = { .request = {
					    .graph = GRAPH_DEFAULTS,
					    .children = configured_off(&cli->config, "report.children"),
					    .group = configured_off(&cli->config, "report.group"),
					    .usual_sort = config__get(&cli->config, "report.sort_order"),
				    } };
	struct error err;
	int status = 0;

	if (read_graph_config(&cli->config, &args.request.graph, &err))
		return command__fail(&err);
	argc = command__parse(&report_command, cli, &args, argc, argv);
	args.tasks |= args.maps;
	args.header |= args.request.header_details;

	/* Upstream takes one word as --symbol-filter. A file's name is far more likely a forgotten -i. */
	if (argc == 1 && !args.request.filter.symbol_part && !strstr(argv[0], ".data") && access(argv[0], F_OK))
		args.request.filter.symbol_part = argv[--argc];
	if (argc < 0) {
		status = EXIT_USAGE;
	} else if (argc) {
		status = command__usage_error(
			&report_command, "unexpected argument '%s'. Name a recording with -i, or a function with -S.",
			argv[argc - 1]);
	} else if (args.tasks && (args.stats || args.dump)) {
		status = command__usage_error(&report_command, "--tasks and --mmaps do not go with --stats or -D.");
	} else if (args.style.separator && !*args.style.separator) {
		status = command__usage_error(&report_command, "the separator of -t is empty.");
	} else if ((args.stats || args.dump || args.tasks) && has_filters(&args)) {
		status = command__usage_error(&report_command,
		                              "--stats, --tasks and -D cover every record, and take no filters.");
	} else {
		args.style.screen_width = terminal__width();
		args.style.quiet = log_level.verbose < 0;
		args.style.is_verbose = log_level.verbose > 0;
		if (choose_interface(&args.interface, text_option(&args),
		                     config__get_bool(&cli->config, "tui.report", true), &err) ||
		    terminal__wants_color(args.color, &cli->config, &args.style.color, &err) ||
		    analysis__prepare(&args.analysis, cli, &err) || print_report(cli, &args, &err))
			status = command__fail(&err);
	}
	analysis__free(&args.analysis);
	string_vec__free(&args.request.inputs);
	vec_free(&args.style.widths);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the samples of a recording fall",
	.usage = "report [<options>] [<part of a function's name>]",
	.options = report_options,
	.defaults = report_defaults,
	.max_operands = -1,
	.run = run_report,
};
