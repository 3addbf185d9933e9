#include "builtin.h"
#include "util/base/file.h"
#include "util/capture/ignored-options.h"
#include "util/cmd/stat/job.h"
#include "util/cmd/stat/replay.h"

struct stat_report_args {
	const char *input;
	struct session_options session;
	struct view_options view;
};

#define OPTION_STRUCT struct stat_options
static const struct option counting_options[] = {
	OPT_GROUP("Events"),
	OPT_INCLUDE(event_choice_option_table, events),
	OPT_INCLUDE(target_option_table, target),
	OPT_GROUP("Runs"),
	OPT_INT('I', "interval-print", interval_ms, 0, "ms", "print the counts of each interval"),
	OPT_INT(0, "interval-count", interval_count, 0, "n", "stop after this many intervals"),
	OPT_INT(0, "timeout", timeout_ms, 0, "ms", "stop after this time"),
	OPT_INT('D', "delay", delay_ms, -1, "ms", "start counting this late; -1 waits for --control"),
	OPT_STRING(0, "control", control, "fifo:ctl[,ack]", "take enable, disable and stop commands"),
	OPT_STRING(0, "pre", pre_command, "command", "a shell command to run before each run"),
	OPT_STRING(0, "post", post_command, "command", "a shell command to run after each run"),
	OPT_BOOL('S', "sync", sync, "call sync() before each run"),
	OPT_GROUP("Events"),
	OPT_BOOL(0, "no-merge", view.no_merge, "a row for each of several like uncore PMUs"),
	OPT_BOOL(0, "hybrid-merge", view.hybrid_merge, "one row for an event on all kinds of cores"),
	OPT_INCLUDE(view_option_table, view),
	OPT_END,
};

static const struct option stat_options[] = {
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", view.path, "file", "print to this file instead of stderr"),
	OPT_GROUP("Runs"),
	OPT_INT('r', "repeat", repeats, 0, "n", "run this often and show the mean and its spread; 0 never ends"),
	OPT_BOOL(0, "table", view.lists_runs, "list the time of each run"),
	OPTION_ENTRY(INCLUDE, NONE, 0, NULL, NULL, NULL, .included = counting_options),
	OPT_END,
};

static const struct option record_options[] = {
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", recording, "file", "the recording; - is stdout"),
	OPTION_ENTRY(INCLUDE, NONE, 0, NULL, NULL, NULL, .included = counting_options),
	OPT_END,
};
#undef OPTION_STRUCT

#define OPTION_STRUCT struct stat_report_args
static const struct option report_options[] = {
	OPT_GROUP("Input"),
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_BOOL('f', "force", session.force, "read a recording that belongs to another user"),
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", view.path, "file", "print to this file instead of stderr"),
	OPT_INCLUDE(view_option_table, view),
	OPT_END,
};

static const char *find_conflict(const struct stat_options *options, bool has_command)
{
	if (options->repeats != 1 && !has_command)
		return "-r needs a command to repeat.";
	if (options->view.lists_runs && options->repeats < 2)
		return "--table needs -r with two runs or more.";
	if (!options->interval_ms && (options->interval_count || options->view.clears_screen))
		return "--interval-count and --interval-clear need -I.";
	if (options->delay_ms < 0 && !options->control)
		return "-D -1 waits for an enable command, so it needs --control.";
	if (options->events.none && (options->recording || options->interval_ms))
		return "-n counts nothing, so there is nothing to record or to print at intervals.";
	if (options->recording && !*options->recording)
		return "-o needs a file name.";
	if (options->view.no_merge && options->view.hybrid_merge)
		return "--no-merge and --hybrid-merge exclude each other.";
	if (options->events.cgroups.count && (options->target.cgroups.count || options->view.per[PER_THREAD] ||
	                                      target_options__name_tasks(&options->target)))
		return "--for-each-cgroup watches CPUs, and does not go with -G, -p, -t, -u or --per-thread.";
	if (metric_choice__is_made(&options->events.metrics) && options->target.cgroups.count &&
	    (options->target.cgroups.count > 1 || strchr(options->target.cgroups.items[0], ',')))
		return "with metrics, -G takes a single cgroup. Use --for-each-cgroup for several.";
	return view_options__find_conflict(&options->view);
}

/* Programs may read CSV and JSON from stderr, so only -v mixes warnings into those. */
static bool may_warn(const struct view_options *view)
{
	const bool is_on_stderr = !view->path && (view->log_fd < 0 || view->log_fd == STDERR_FILENO);

	return !is_on_stderr || !(view->separator || view->json) || log_level.verbose > 0;
}

static void warn_about_view(struct cli *cli, const struct view_options *view)
{
	warn_about_ignored(cli, { !view->separator || !view->summary, "--no-csv-summary",
	                          "without both -x and --summary. Add them." });
}

static void warn_about_counting(struct cli *cli, const struct stat_options *options, bool has_command)
{
	const bool watches_cpus =
		target_options__watch_cpus(&options->target, has_command) && !options->view.per[PER_THREAD];

	warn_about_ignored(
		cli,
		{ options->events.none,
	          "--all-user --all-kernel --no-inherit --no-scale --no-merge --hybrid-merge --no-aggr --per-core "
	          "--per-cluster --per-cache --per-die --per-socket --per-node --per-thread --metric-only --cputype "
	          "--for-each-cgroup",
	          "with -n, which counts nothing. Leave out one of them." },
		{ options->recording && !strcmp(options->recording, "-"),
	          "--field-separator --json-output --log-fd --append --summary --no-csv-summary --interval-clear "
	          "--metric-only",
	          "with -o -, which prints no counts. Give it to 'perf stat report'." },
		{ !options->events.metrics.topdown, "--td-level", "without --topdown. Add it." },
		{ !metric_choice__is_made(&options->events.metrics), "--metric-no-group --metric-no-merge --tpebs-mode",
	          "without metrics. Add -M." });
	events__warn_about_ignored(&options->events.evlist, watches_cpus, cli);
	warn_about_view(cli, &options->view);
}

/* What some options imply. */
static void complete_options(struct stat_options *options, const struct config *config)
{
	struct event_choice *events = &options->events;
	struct metric_choice *metrics = &events->metrics;

	if ((metrics->topdown || metrics->smi_cost) && options->view.metric_only == TRISTATE_UNSET)
		options->view.metric_only = TRISTATE_ON;
	metrics->wants_default = options->view.metric_only == TRISTATE_ON && !events->evlist.evsels.count &&
	                         !events->none && !events->one_group && !metric_choice__is_made(metrics);
	metrics->config = config;
	metrics->counts_cgroups = events->cgroups.count || options->target.cgroups.count;
	metrics->may_warn = may_warn(&options->view);
	options->target.all_cpus |= events->cgroups.count && !options->target.cpus;
}

static int run_stat(struct cli *cli, int argc, char **argv)
{
	const struct command *command = cli->command;
	struct stat_options options = {
		.view = VIEW_OPTIONS_INIT,
		.repeats = 1,
		.recording = command == &stat_command ? NULL : DEFAULT_RECORDING,
		.command_line = &cli->command_line,
	};
	const int operands = command__parse(command, cli, &options, argc, argv);

	complete_options(&options, &cli->config);

	const char *conflict = operands < 0 ? NULL : find_conflict(&options, operands);
	int status = EXIT_USAGE;
	struct error err;

	if (operands >= 0 && !conflict && may_warn(&options.view))
		warn_about_counting(cli, &options, operands);
	if (conflict)
		command__usage_error(command, "%s", conflict);
	else if (operands >= 0 && count_events(&options, argv, &status, &err))
		command__fail(&err);
	event_choice__free(&options.events);
	string_vec__free(&options.target.cgroups);
	return status;
}

static int run_report(struct cli *cli, int argc, char **argv)
{
	struct stat_report_args args = { .view = VIEW_OPTIONS_INIT };
	auto_struct(dsos) dsos = { 0 };
	struct error err;

	if (command__parse(cli->command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (view_options__find_conflict(&args.view))
		return command__usage_error(cli->command, "%s", view_options__find_conflict(&args.view));
	if (args.view.path && paths_name_one_file(args.view.path, args.input ?: DEFAULT_RECORDING))
		return command__usage_error(cli->command, "-o names the recording itself. Choose another file.");
	if (may_warn(&args.view))
		warn_about_view(cli, &args.view);

	auto_ptr(session) session = session__open(args.input, &args.session, &dsos, &err);
	bool has_intervals;

	if (!session || replay_counts(session, &args.view, &has_intervals, &err))
		return command__fail(&err);
	warn_about_ignored(cli, { !has_intervals && may_warn(&args.view), "--interval-clear",
	                          "on a recording without intervals. Record with -I." });
	return EXIT_SUCCESS;
}

static const struct command stat_record_command = {
	.name = "stat record",
	.summary = "Count, and keep the counts in a recording",
	.usage = "stat record [<options>] [--] [<command> [<arguments>]]",
	.options = record_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_stat,
};

static const struct command stat_report_command = {
	.name = "stat report",
	.summary = "Show the counts of a recording",
	.usage = "stat report [<options>]",
	.options = report_options,
	.run = run_report,
};

const struct command stat_command = {
	.name = "stat",
	.summary = "Count the events of a command, running tasks or the system",
	.usage = "stat [<options>] [--] <command> [<arguments>]\n"
		 "stat [<options>] [-p <pid> | -t <tid> | -u <user> | -a | -C <cpus>]\n"
		 "stat record|report [<options>]",
	.options = stat_options,
	.subcommands = (const struct command *const[]){ &stat_record_command, &stat_report_command, NULL },
	.runs_workload = true,
	.max_operands = -1,
	.run = run_stat,
};
