#include "builtin.h"
#include "util/capture/ring.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/ftrace/graph.h"
#include "util/cmd/ftrace/latency.h"

#define USUAL_STACKS 5

#define OPTION_STRUCT struct target_options
static const struct option target_options[] = {
	OPT_GROUP("What to watch"),
	OPT_STRING('p', "pid", pids, "pid,...", "running processes, with all their threads"),
	OPT_STRING(0, "tid", tids, "tid,...", "running threads"),
	OPT_BOOL('a', "all-cpus", all_cpus, "everything that runs"),
	OPT_STRING('C', "cpu", cpus, "cpus", "only these CPUs"),
	OPT_GROUP("Output"),
	OPT_VERBOSE,
	OPT_QUIET,
	OPT_END,
};
#undef OPTION_STRUCT

struct ftrace_args {
	struct tracer_options tracer;
	const char *listed;
	struct table_style style;
};

static int add_graph_options(void *target, const char *value, struct error *err)
{
	return tracer_options__parse(target, GRAPH_TRACER, value, err);
}

static int add_function_options(void *target, const char *value, struct error *err)
{
	return tracer_options__parse(target, FUNCTION_TRACER, value, err);
}

static int ask_for_list(void *target, const char *value, UNUSED struct error *err)
{
	((struct ftrace_args *)target)->listed = value ?: "*";
	return 0;
}

#define OPTION_STRUCT struct ftrace_args
static const struct option tracer_options[] = {
	OPT_GROUP("Functions"),
	OPT_STRINGS('T', "trace-funcs", tracer.functions, "glob", "only these functions"),
	OPT_STRINGS('N', "notrace-funcs", tracer.skipped_functions, "glob", "not these functions"),
	OPT_STRINGS('G', "graph-funcs", tracer.graphs, "glob", "only these functions and all that they call"),
	OPT_STRINGS('g', "nograph-funcs", tracer.skipped_graphs, "glob", "neither these functions nor what they call"),
	OPT_GROUP("Tracer"),
	OPT_PARSED(0, "graph-opts", tracer, add_graph_options, "word,...",
	           "depth=N, thresh=MICROSECONDS, noirqs, nosleep-time, and more"),
	OPT_SIZE('m', "buffer-size", tracer.buffer_size, "the size of each CPU's buffer"),
	OPT_INCLUDE(target_options, tracer.target),
	OPT_END,
};

static const struct option trace_options[] = {
	OPT_INCLUDE(tracer_options, tracer /* the start of the struct */),
	OPT_GROUP("Functions"),
	OPT_CALLBACK('F', "funcs", FOLLOWING, ask_for_list, "filter", "list the functions that can be traced"),
	OPT_GROUP("Tracer"),
	OPT_STRING('t', "tracer", tracer.tracer, "name", GRAPH_TRACER " (default) or " FUNCTION_TRACER),
	OPT_PARSED(0, "func-opts", tracer, add_function_options, "word,...", "call-graph or irq-info"),
	OPT_INT('D', "delay", tracer.delay_ms, 0, "ms", "begin this long after the start"),
	OPT_GROUP("What to watch"),
	OPT_BOOL(0, "inherit", tracer.inherit, "follow new threads and children"),
	OPT_END,
};

static const struct option profile_options[] = {
	OPT_INCLUDE(tracer_options, tracer /* the start of the struct */),
	OPT_GROUP("Output"),
	OPT_STRING('s', "sort", style.sort, "key,...", "total (default), avg, max, count or name"),
	OPT_END,
};
#undef OPTION_STRUCT

static int finish(int result, int status, const struct error *err)
{
	return result ? workload_failure_status(status, command__fail(err)) : status;
}

static int print_lines(UNUSED void *context, char *lines, struct error *err)
{
	auto_outbuf struct outbuf out = { 0 };

	while (lines)
		outbuf__put_name_between(&out, "", strsep(&lines, "\n"), "\n");
	return outbuf__flush(&out, STDOUT_FILENO, err);
}

static int list_functions(struct cli *cli, const char *filter)
{
	struct outbuf out = { 0 };
	struct error err;

	warn_about_ignored(cli, { true, ALL_BUT "--funcs", "with --funcs. Leave it out." });
	if (tracer__list_functions(filter, &out, &err))
		return command__fail(&err);
	pager__start(&cli->pager, &cli->config);
	return command__print(&out);
}

static void ftrace_args__free(struct ftrace_args *args)
{
	tracer_options__free(&args->tracer);
}

static int run_trace(struct cli *cli, int argc, char **argv)
{
	auto_struct(ftrace_args) args = { 0 };
	struct tracer_options *options = &args.tracer;
	const int operands = command__parse(cli->command, cli, &args, argc, argv);
	struct error err;
	int status = 0;

	if (operands < 0)
		return EXIT_USAGE;
	if (options->tracer && strcmp(options->tracer, GRAPH_TRACER) != 0 &&
	    strcmp(options->tracer, FUNCTION_TRACER) != 0)
		return command__usage_error(cli->command, "-t is " GRAPH_TRACER " or " FUNCTION_TRACER ", not '%s'.",
		                            options->tracer);
	if (args.listed)
		return operands ? command__usage_error(cli->command, "-F runs no command.")
		                : list_functions(cli, args.listed);
	if (!options->tracer && (options->graphs.count || options->skipped_graphs.count))
		options->tracer = GRAPH_TRACER;
	else if (!options->tracer && (options->functions.count || options->skipped_functions.count))
		options->tracer = FUNCTION_TRACER;

	const int result = tracer__run(options, argv, &(struct trace_reader){ .read = print_lines }, &status, &err);

	return finish(result, status, &err);
}

static int run_profile(struct cli *cli, int argc, char **argv)
{
	auto_struct(ftrace_args) args = { 0 };
	auto_struct(function_times) times = { 0 };
	struct outbuf out = { 0 };
	struct error err;
	int status = 0;

	if (command__parse(cli->command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (table_columns__check_keys(function_time_columns, args.style.sort, &err))
		return command__usage_error(cli->command, "%s", err.text);
	if (graph__time_calls(&args.tracer, argv, function_times__add, &times, &status, &err))
		return finish(-1, status, &err);
	function_times__format(&times, &args.style, &out);
	return command__print(&out) ?: status;
}

static int name_function(void *name, const char *value, struct error *err)
{
	if (*(const char **)name)
		return error__set(err, "-T takes one function. To compare several, run 'perf ftrace profile'.");
	*(const char **)name = value;
	return 0;
}

static int ask_for_stacks(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	struct timing_options *options = target;

	options->stacks = options->stacks ?: USUAL_STACKS;
	return 0;
}

static int set_ring_size(void *size, const char *value, struct error *err)
{
	return parse_ring_size(value, size, err);
}

#define OPTION_STRUCT struct timing_options
static const struct option latency_options[] = {
	OPT_GROUP("What to time"),
	OPT_PARSED('T', "trace-funcs", function.name, name_function, "function", "the calls of this function"),
	OPT_STRING('x', "exec", function.target.name, "file", "the program or library that has it; else the kernel"),
	OPT_STRING('e', "events", events, "begin,end", "the way from one tracepoint to another, in each thread"),
	OPT_BOOL(0, "return-probes", function.return_probes, "time a last jump's callee even if it could throw"),
	OPT_INCLUDE(target_options, target),
	OPT_GROUP("Output"),
	OPT_CALLBACK('g', "stacks", NONE, ask_for_stacks, NULL, "show the stacks of the slowest calls"),
	OPT_INT(0, "slowest", stacks, 1, "n", "show this many stacks, not 5"),
	OPT_PARSED(0, "frames", analysis.session.resolver.view, frame_view__parse, "view",
	           "for Python and Java: mixed, language, native or all"),
	OPT_STRING('o', "output", output, "file", "also record each call with its stack, for report and flame"),
	OPT_BOOL('n', "use-nsec", style.in_nanoseconds, "count in nanoseconds, not microseconds"),
	OPT_INT(0, "bucket-range", style.range, 0, "n", "buckets of this width, not doubling ones"),
	OPT_INT(0, "min-latency", style.lowest, 0, "n", "where the first of those starts"),
	OPT_INT(0, "max-latency", style.highest, 0, "n", "where the last of those ends"),
	OPT_BOOL(0, "hide-empty", style.hide_empty, "leave out empty buckets"),
	OPT_GROUP("What to watch"),
	OPT_PARSED('m', "buffer-size", ring_size, set_ring_size, "size", "the size of each CPU's buffer"),
	OPT_HIDDEN,
	OPT_UNNEEDED('b', "use-bpf", NONE, NULL, "probes and tracepoints time the calls"),
	OPT_END,
};

static const char *find_conflict(const struct timing_options *options)
{
	if (!options->function.name == !options->events)
		return "name either a function with -T, or two tracepoints with -e.";
	if (options->events && options->function.target.name)
		return "-x says where the function of -T is. Leave it out with -e.";
	if (options->output && !strcmp(options->output, "-"))
		return "the histogram goes to stdout, so -o needs a file.";
	return NULL;
}

static int run_latency(struct cli *cli, int argc, char **argv)
{
	struct timing_options options = { 0 };
	struct error err;
	int status = 0;

	if (command__parse(cli->command, cli, &options, argc, argv) < 0)
		return EXIT_USAGE;
	if (find_conflict(&options) || histogram_style__check(&options.style, &err))
		return command__usage_error(cli->command, "%s", find_conflict(&options) ?: err.text);
	options.function.target.kind = options.function.target.name ? PROBE_PROGRAM : PROBE_KERNEL;
	warn_about_ignored(cli, { !options.function.target.name, "--return-probes", "without -x. Leave it out." },
	                   { !options.stacks, "--frames", "without -g. Leave it out." });

	const int result = measure_latency(&options, cli, argv, &status, &err);

	analysis__free(&options.analysis);
	return finish(result, status, &err);
}

static const struct command ftrace_trace_command = {
	.name = "ftrace trace",
	.summary = "Print the kernel's function calls as they happen",
	.usage = "ftrace trace [<options>] [<command>]",
	.options = trace_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_trace,
};

static const struct command ftrace_latency_command = {
	.name = "ftrace latency",
	.summary = "Show how long the calls of a function take, in the kernel or in a program",
	.usage = "ftrace latency [<options>] [-x <file>] -T <function> [<command>]\n"
		 "ftrace latency [<options>] -e <begin>,<end> [<command>]",
	.options = latency_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_latency,
};

static const struct command ftrace_profile_command = {
	.name = "ftrace profile",
	.summary = "Sum up the calls and the time of each kernel function",
	.usage = "ftrace profile [<options>] [<command>]",
	.options = profile_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_profile,
};

const struct command ftrace_command = {
	.name = "ftrace",
	.summary = "Trace and time the calls of functions",
	.usage = "ftrace [trace | latency | profile] [<options>] [<command>]",
	.options = trace_options,
	.runs_workload = true,
	.max_operands = -1,
	.subcommands = (const struct command *const[]){ &ftrace_trace_command, &ftrace_latency_command,
	                                                &ftrace_profile_command, NULL },
	.run = run_trace,
};
