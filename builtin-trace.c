#include "builtin.h"
#include "util/base/text.h"
#include "util/capture/ignored-options.h"
#include "util/capture/workload.h"
#include "util/cmd/trace/summary.h"
#include "util/cmd/trace/trace.h"
#include "util/cmd/trace/tracer.h"
#include "util/record/recorder.h"
#include "util/session/ignored-options.h"

struct trace_args {
	const char *input;
	struct trace_options trace;
	struct analysis analysis;
	bool has_filter;
};

static struct trace_options *options_of(void *target)
{
	return &((struct trace_args *)target)->trace;
}

static int add_events(void *target, const char *value, struct error *err)
{
	return trace_options__add_events(options_of(target), value, err);
}

static int add_filter(void *target, const char *value, struct error *err)
{
	((struct trace_args *)target)->has_filter = true;
	return trace_options__add_filter(options_of(target), value, err);
}

static int choose_faults(void *target, const char *value, struct error *err)
{
	const bool all = value && !strcmp(value, "all"), minor = value && !strcmp(value, "min");

	if (value && !all && !minor && strcmp(value, "maj") != 0)
		return error__set(err, "-F expects maj, min or all, not '%s'. Before a command, write -F maj.", value);
	options_of(target)->faults |= (minor ? 0 : FAULTS_MAJOR) | (minor || all ? FAULTS_MINOR : 0);
	return 0;
}

static int choose_payloads(void *target, const char *value, struct error *err)
{
	static const char *const names[] = {
		[PAYLOADS_AUTO] = "auto", [PAYLOADS_KERNEL] = "kernel", [PAYLOADS_BPF] = "bpf", [PAYLOADS_NONE] = "none"
	};
	const int source = find_word(value, names, ARRAY_SIZE(names));

	if (source < 0)
		return error__set(err, "--payloads expects auto, kernel, bpf or none, not '%s'.", value);
	options_of(target)->payloads = (enum payload_source)source;
	return 0;
}

static int choose_summary_mode(void *target, const char *value, struct error *err)
{
	static const char *const names[] = { "thread", "total", "cgroup" };
	const int mode = find_word(value, names, ARRAY_SIZE(names));

	if (mode < 0)
		return error__set(err, "--summary-mode expects thread, total or cgroup, not '%s'.", value);
	options_of(target)->summary_mode = (enum summary_mode)mode;
	return 0;
}

static int set_sort(void *target, const char *value, struct error *err)
{
	options_of(target)->summary_style.sort = value;
	return table_columns__check_keys(call_columns, value, err);
}

static int set_call_graph(void *target, const char *value, struct error *err)
{
	return call_graph_choice__parse(&options_of(target)->call_graph, value ?: "auto", err);
}

static int set_ring_size(void *target, const char *value, struct error *err)
{
	return parse_ring_size(value, &options_of(target)->ring_size, err);
}

#define OPTION_STRUCT struct trace_args
static const struct option trace_option_table[] = {
	OPT_GROUP("Events"),
	OPT_CALLBACK('e', "event", REQUIRED, add_events, "name,...",
	             "system calls, globs, ! to leave out, and tracepoints"),
	OPT_ALIAS("expr"),
	OPT_CALLBACK(0, "filter", REQUIRED, add_filter, "expression", "a filter for the tracepoints of the last -e"),
	OPT_TRISTATE(0, "syscalls", trace.syscalls, "trace system calls (default, unless only other events are named)"),
	OPT_CALLBACK('F', "pf", FOLLOWING, choose_faults, "maj|min|all", "trace page faults"),
	OPT_INCLUDE(target_option_table, trace.target),
	OPT_GROUP("What to watch"),
	OPT_STRING(0, "filter-pids", trace.left_out_pids, "pid,...", "leave these processes out"),
	OPT_TRISTATE(0, "inherit", trace.inherit, "follow new threads and children (default)"),
	OPT_GROUP("Input"),
	OPT_STRING('i', "input", input, "file", "read a recording of 'perf trace record'"),
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", trace.output, "file", "write there instead of stderr; - is stdout"),
	OPT_GROUP("Filters"),
	OPT_DOUBLE(0, "duration", trace.least_duration_ms, "ms", "only calls that took at least this long"),
	OPT_BOOL(0, "failure", trace.failures_only, "only calls that failed"),
	OPT_U64(0, "max-events", trace.most_events, "n", "stop after this many lines"),
	OPT_INT('D', "delay", trace.delay_ms, 0, "ms", "show nothing until this long after the start"),
	OPT_STRING(0, "switch-on", trace.switch_on, "event", "show nothing until this event"),
	OPT_STRING(0, "switch-off", trace.switch_off, "event", "nor from this event until the next --switch-on"),
	OPT_BOOL(0, "show-on-off-events", trace.shows_switches, "show those two events too"),
	OPT_GROUP("Summary"),
	OPT_BOOL('s', "summary", trace.summary_only, "only each thread's counts, errors and times"),
	OPT_BOOL('S', "with-summary", trace.with_summary, "the calls, and then the summary"),
	OPT_BOOL(0, "errno-summary", trace.errno_summary, "count each errno in the summary"),
	OPT_CALLBACK(0, "summary-mode", REQUIRED, choose_summary_mode, "thread|total|cgroup",
	             "what has a table of its own"),
	OPT_INT(0, "max-summary", trace.most_summary_rows, 0, "n", "only this many rows of each table"),
	OPT_BOOL(0, "sched", trace.run_times, "add each thread's time on a CPU to the summary"),
	OPT_CALLBACK(0, "sort", REQUIRED, set_sort, "key,...",
	             "sort the summary by total (default), calls, errors, max..."),
	OPT_SEPARATOR('x', trace.summary_style.separator, "print the summary as CSV; times are nanoseconds"),
	OPT_GROUP("Output"),
	OPT_BOOL('T', "time", trace.full_times, "the clock's time, instead of that since the first event"),
	OPT_TRISTATE(0, "comm", trace.comms, "show each thread's name beside its id (default)"),
	OPT_BOOL(0, "show-cpu", trace.shows_cpus, "show each event's CPU"),
	OPT_BOOL(0, "libtraceevent_print", trace.shows_formats, "show tracepoints as their print formats say"),
	OPT_HIDDEN,
	OPT_BOOL(0, "print-sample", trace.shows_samples, "also print a line for each of the kernel's samples"),
	OPT_UNNEEDED(0, "sort-events", NONE, NULL, "events are always in the order of time"),
	OPT_UNNEEDED(0, "bpf-summary", NONE, NULL, "the same summary is made from the tracepoints"),
	OPT_UNNEEDED(0, "proc-map-timeout", REQUIRED, "ms", "all maps are read, however long it takes"),
	OPT_LACKING(0, "force-btf", "It has decoders of its own, which --payloads feeds."),
	OPT_LACKING(0, "tool_stats", "-v says where the contents of pointers come from."),
	OPT_GROUP("Events"),
	OPT_CALLBACK(0, "payloads", REQUIRED, choose_payloads, "auto|kernel|bpf|none",
	             "what reads the contents of pointers"),
	OPT_GROUP("Stacks"),
	OPT_CALLBACK('g', NULL, NONE, set_call_graph, NULL, "show each event's whole stack"),
	OPT_CALLBACK(0, "call-graph", REQUIRED, set_call_graph, "auto|fp|dwarf[,size]",
	             "show stacks, found in this way"),
	OPT_BOOL(0, "no-runtimes", trace.no_runtimes, "leave the functions of Python, Java, node and .NET unnamed"),
	OPT_INT(0, "max-stack", trace.most_frames, 1, "n", "show at most this many frames"),
	OPT_INT(0, "min-stack", trace.least_frames, 1, "n", "only events with at least this many frames"),
	OPT_BOOL(0, "kernel-syscall-graph", trace.kernel_frames, "show the kernel's frames of system calls too"),
	OPT_GROUP("Events"),
	OPT_CALLBACK('m', "mmap-pages", REQUIRED, set_ring_size, "pages|size", "the size of each CPU's ring"),
	OPT_GROUP("Stacks"),
	OPT_STRING(0, "symfs", analysis.dsos.options.symfs, "directory", "look for binaries under this directory"),
	OPT_GROUP("Input"),
	OPT_BOOL('f', "force", analysis.session.force, "read files that belong to other users"),
	OPT_GROUP("Output"),
	OPT_VERBOSE,
	OPT_QUIET,
	OPT_END,
};

static const char *find_conflict(const struct trace_args *args, bool has_command)
{
	const struct trace_options *options = &args->trace;
	const struct target_options *target = &options->target;
	const bool syscalls = trace_options__wants_syscalls(options);

	if (args->input &&
	    (has_command || target->all_cpus || target->user || target->cgroups.count || args->has_filter ||
	     options->inherit || options->payloads || options->call_graph.mode || options->ring_size))
		return "-i reads what was recorded, so it takes no command, -a, -u, -G, -m, --filter, --inherit, "
		       "--payloads or --call-graph.";
	if (!syscalls && (options->wanted.count || options->unwanted.count))
		return "-e names system calls, which --no-syscalls turns off.";
	if (!syscalls && !trace_options__names_other_events(options))
		return "--no-syscalls leaves nothing to trace. Add -F or -e system:event.";
	if (!syscalls && (options->failures_only || options->least_duration_ms > 0 || options->payloads))
		return "--failure, --duration and --payloads apply to system calls. Add --syscalls.";
	if ((options->summary_style.sort || options->summary_style.separator) && !trace_options__wants_summary(options))
		return "--sort and -x are for the summary. Add -s.";
	if (options->shows_switches && !options->switch_on && !options->switch_off)
		return "--show-on-off-events needs --switch-on or --switch-off.";
	if (options->least_duration_ms < 0)
		return "--duration cannot be negative.";
	if (options->summary_only && (options->most_events || options->call_graph.mode || options->least_frames ||
	                              options->most_frames || options->failures_only || options->least_duration_ms > 0))
		return "-s counts every call and prints none, so --failure, --duration, --max-events and stacks need "
		       "-S.";
	return NULL;
}

static void warn_about_options(struct cli *cli, const struct trace_args *args, bool has_command)
{
	const struct trace_options *options = &args->trace;
	const bool names_code = args->input || options->call_graph.mode || options->least_frames ||
	                        options->most_frames || options->kernel_frames ||
	                        trace_options__names_other_events(options);
	const char *const no_lines = "when only the summary is printed. Add -S to see the calls too.";

	warn_about_ignored(
		cli, { options->with_summary, "--summary", "with -S. Leave out -S to see only the summary." },
		{ options->summary_only,
	          "--time --no-comm --kernel-syscall-graph --symfs --show-cpu --libtraceevent_print", no_lines },
		{ !trace_options__wants_summary(options), "--summary-mode --max-summary --sched",
	          "without a summary. Add -s or -S." },
		{ options->summary_only && options->payloads != PAYLOADS_NONE, "--payloads", no_lines },
		{ !names_code, "--symfs", "without stacks or page faults. Add --call-graph or -F." });
	events__warn_about_ignored(&(struct evlist){ 0 }, target_options__watch_cpus(&options->target, has_command),
	                           cli);
}

static int read_recording(struct cli *cli, struct trace_args *args, struct error *err)
{
	auto_ptr(session) session = analysis__open(&args->analysis, args->input, err);

	if (!session || trace_recording(&args->trace, session, err))
		return -1;
	session__warn_about_ignored(session, cli);
	return 0;
}

static void trace_args__free(struct trace_args *args)
{
	analysis__free(&args->analysis);
	trace_options__free(&args->trace);
}

static int run_trace(struct cli *cli, int argc, char **argv)
{
	auto_struct(trace_args) args = { 0 };
	struct trace_options *options = &args.trace;
	struct error err;
	int status = 0;

	if (command__parse(&trace_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	options->summary_only = (options->summary_only || options->errno_summary) && !options->with_summary;
	if (find_conflict(&args, *argv))
		return command__usage_error(&trace_command, "%s", find_conflict(&args, *argv));
	warn_about_options(cli, &args, *argv);
	options->run_times &= trace_options__wants_summary(options);
	if (analysis__prepare(&args.analysis, cli, &err) ||
	    (args.input ? read_recording(cli, &args, &err)
	                : trace_live(options, &args.analysis, argv, &cli->command_line, &status, &err)))
		return workload_failure_status(status, command__fail(&err));
	analysis__warn_about_changed_files(&args.analysis);
	return status;
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	/* Upstream finds the events by their names. */
	static const char events[] = ENTER_EVENT "/call-graph=no,name='" ENTER_EVENT "'/," EXIT_EVENT;
	auto_free char *filter = filter_against_recorder();
	const char *const preset[] = { "-e", events, "--filter", filter, NULL };

	return command__run_with(&record_command, preset, cli, argc, argv);
}

static const struct command trace_record_command = {
	.name = "trace record",
	.summary = "Record system calls, for perf trace -i",
	.usage = "trace record [<record options>] [--] [<command> [<arguments>]]",
	.inner = &record_command,
	.run = run_record,
};

const struct command trace_command = {
	.name = "trace",
	.summary = "Print the system calls of a command, running tasks or the system",
	.usage = "trace [<options>] [--] <command> [<arguments>]\n"
		 "trace [<options>] (-p <pid> | -t <tid> | -u <user> | -a | -C <cpus>)\n"
		 "trace [<options>] -i <file>\n"
		 "trace record [<record options>] [--] [<command> [<arguments>]]",
	.options = trace_option_table,
	.runs_workload = true,
	.max_operands = -1,
	.subcommands = (const struct command *const[]){ &trace_record_command, NULL },
	.run = run_trace,
};
