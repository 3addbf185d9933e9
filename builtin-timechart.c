#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/delegate.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/timechart/timechart.h"
#include "util/session/analysis.h"
#include "util/session/ignored-options.h"

#define DEFAULT_MIN_TASKS 15
#define IO_OPTIONS "--io-skip-eagain --io-min-time --io-merge-dist"

struct timechart_args {
	const char *input, *recording;
	struct analysis analysis;
	struct timechart_options chart;
	bool power_only, io_only, callchains;
};

static int parse_time(void *ns, const char *value, struct error *err)
{
	return parse_duration(value, 1, ns) ? 0
	                                    : error__set(err, "'%s' is not a time such as 500ns, 20us or 1ms.", value);
}

#define OPTION_STRUCT struct timechart_args
#define PART_OPTIONS                                                                                                   \
	OPT_BOOL('P', "power-only", power_only, "leave out the tasks"),                                                \
		OPT_BOOL('T', "tasks-only", chart.no_power, "leave out idle states and frequencies")

static const struct option chart_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_STRING('o', "output", chart.output, "file", "the picture; output.svg by default"),
	OPT_INT('w', "width", chart.width, TIMECHART_MIN_WIDTH, "pixels", "the picture's width"),
	PART_OPTIONS,
	OPT_STRINGS('p', "process", chart.tasks, "name|pid", "only this task; may be repeated"),
	OPT_INT('n', "proc-num", chart.min_tasks, 0, "n", "show at least this many tasks"),
	OPT_STRING(0, "highlight", chart.highlight, "duration|name", "mark runs this long, or of this task"),
	OPT_BOOL('t', "topology", chart.by_topology, "order CPUs by socket and core"),
	OPT_BOOL(0, "io-skip-eagain", chart.skip_eagain, "leave out calls that fail with EAGAIN"),
	OPT_PARSED(0, "io-min-time", chart.io_min_time, parse_time, "time", "draw shorter calls this long"),
	OPT_PARSED(0, "io-merge-dist", chart.io_merge_distance, parse_time, "time",
	           "join like calls that are this close"),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_END,
};

static const struct option record_options[] = {
	OPT_STRING('o', "output", recording, "file", "the recording"),
	PART_OPTIONS,
	OPT_BOOL('I', "io-only", io_only, "record reads, writes, syncs and polls instead"),
	OPT_BOOL('g', "callchain", callchains, "record call chains"),
	OPT_END,
};

static const char *find_conflict(const struct timechart_args *args)
{
	if (args->power_only + args->chart.no_power + args->io_only > 1)
		return "-P, -T and -I exclude each other.";
	if (args->chart.tasks.count && (args->power_only || !args->chart.min_tasks))
		return "-P and -n 0 show no tasks for -p to choose from.";
	if (args->chart.output && paths_name_one_file(args->chart.output, args->input ?: DEFAULT_RECORDING))
		return "-o names the recording itself. Choose another file.";
	return NULL;
}

static void warn_about_recording(struct cli *cli, const struct session *session)
{
	bool has_calls = false;

	evlist_for_each(evsel, &session->header->evlist)
		has_calls |= starts_with(evsel->name, "syscalls:");
	warn_about_ignored(cli,
	                   { !has_calls, IO_OPTIONS, "on a recording without I/O. Use 'perf timechart record -I'." });
	session__warn_about_ignored(session, cli);
}

static int draw(struct cli *cli, struct timechart_args *args)
{
	struct error err;

	if (find_conflict(args))
		return command__usage_error(&timechart_command, "%s", find_conflict(args));
	if (args->power_only)
		args->chart.min_tasks = 0;
	warn_about_ignored(
		cli, { args->power_only, "--proc-num", "with -P, which leaves out the tasks. Leave out one of them." },
		{ args->chart.tasks.count, "--proc-num", "with -p, which names the tasks. Leave out one of them." },
		{ !args->chart.min_tasks, IO_OPTIONS,
	          "with -P or -n 0: calls are drawn in the rows of tasks. Leave it out." });

	struct session *session = analysis__start(&args->analysis, cli, args->input, &err);

	const int result = session ? timechart__write(session, &args->chart, &err) : -1;

	if (!result)
		warn_about_recording(cli, session);
	return analysis__finish(&args->analysis, session, result, &err);
}

static int run_timechart(struct cli *cli, int argc, char **argv)
{
	struct timechart_args args = { .chart = { .output = "output.svg",
		                                  .min_tasks = DEFAULT_MIN_TASKS,
		                                  .io_min_time = NSEC_PER_MSEC,
		                                  .io_merge_distance = NSEC_PER_USEC } };
	const int status =
		command__parse(&timechart_command, cli, &args, argc, argv) < 0 ? EXIT_USAGE : draw(cli, &args);

	string_vec__free(&args.chart.tasks);
	return status;
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	struct timechart_args args = { .recording = DEFAULT_RECORDING };
	const int operands = command__parse(cli->command, cli, &args, argc, argv);
	auto_outbuf struct outbuf events = { 0 };
	struct error err;

	if (operands < 0)
		return EXIT_USAGE;
	if (find_conflict(&args))
		return command__usage_error(cli->command, "%s", find_conflict(&args));
	if (timechart__list_events(&events, !args.power_only, !args.chart.no_power, args.io_only, &err))
		return command__fail(&err);

	const char *const preset[] = {
		"-c", "1", "-e", outbuf__string(&events), "-o", args.recording, args.callchains ? "-g" : NULL, NULL
	};

	return delegate__run_on_all_cpus(&record_command, preset, cli, operands, argv);
}

static const struct command record_subcommand = {
	.name = "timechart record",
	.summary = "Record what the chart shows, on all CPUs",
	.usage = "timechart record [<options>] [-- <record options>] [<command>]",
	.options = record_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_record,
};

const struct command timechart_command = {
	.name = "timechart",
	.summary = "Draw CPUs, tasks, waits and wake-ups over time, as SVG",
	.usage = "timechart [<options>]\ntimechart record [<options>] [<command>]",
	.options = chart_options,
	.subcommands = (const struct command *const[]){ &record_subcommand, NULL },
	.run = run_timechart,
};
