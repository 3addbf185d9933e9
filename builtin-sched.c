#include "builtin.h"
#include "util/capture/workload.h"
#include "util/cli/delegate.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/sched/record-events.h"
#include "util/cmd/sched/scheduler.h"
#include "util/cmd/sched/stats.h"
#include "util/cmd/sched/views.h"
#include "util/script/script.h"
#include "util/session/analysis.h"
#include "util/session/ignored-options.h"
#include "util/sys/id-set.h"

#define DEFAULT_MAX_STACK 5
#define DEFAULT_ROUNDS 10

struct sched_args {
	const char *input;
	struct analysis analysis;
	bool dump, call_graph;
	int rounds;
	struct latency_options latency;
	struct timehist_options timehist;
	struct cpu_map_options map;
};

#define OPTION_STRUCT struct sched_args
#define INPUT_OPTIONS                                                                                                  \
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),                                          \
		OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded instead")
#define COMMON_OPTIONS                                                                                                 \
	INPUT_OPTIONS, OPT_BOOL('f', "force", analysis.session.force, "read files that belong to other users"),        \
		OPT_INT(0, "jobs", analysis.session.jobs, 1, "n", "the number of threads"), OPT_VERBOSE

static const struct option latency_option_table[] = {
	OPT_STRING('s', "sort", latency.style.sort, "key,...", "avg, max, switch, runtime, pid or comm"),
	OPT_SEPARATOR('x', latency.style.separator, "print CSV; times are nanoseconds"),
	OPT_BOOL('p', "pids", latency.per_task, "a row for each task instead of each name"),
	OPT_STRING('C', "CPU", latency.cpus, "cpus", "only these CPUs"),
	COMMON_OPTIONS,
	OPT_END,
};

static const struct option timehist_option_table[] = {
	OPT_GROUP("Summary"),
	OPT_BOOL('s', "summary", timehist.summary_only, "print only the summary"),
	OPT_BOOL('S', "with-summary", timehist.with_summary, "print the summary too"),
	OPT_STRING(0, "sort", timehist.style.sort, "key,...", "sort the summary, as by runtime, switch, max or delay"),
	OPT_SEPARATOR('x', timehist.style.separator, "print the summary's tasks as CSV; times are nanoseconds"),
	OPT_GROUP("Lines"),
	OPT_BOOL('w', "wakeups", timehist.wakeups, "also print wake-ups"),
	OPT_BOOL('M', "migrations", timehist.migrations, "also print migrations"),
	OPT_BOOL('P', "pre-migrations", timehist.pre_migrations, "print how long each task waited before it was moved"),
	OPT_BOOL('n', "next", timehist.next, "name the task that comes next"),
	OPT_BOOL('V', "cpu-visual", timehist.cpu_visual, "mark each event's CPU in a strip"),
	OPT_BOOL(0, "state", timehist.state, "print the state in which each task leaves"),
	OPT_BOOL(0, "show-prio", timehist.priority, "print each task's priority"),
	OPT_BOOL('I', "idle-hist", timehist.idle_only, "only idle times, and the tasks before them"),
	OPT_BOOL('g', "call-graph", call_graph, "print call chains if the recording has them (default)"),
	OPT_GROUP("Filters"),
	OPT_STRING('p', "pid", timehist.filter.pids, "pid,...", "only these processes"),
	OPT_STRING('t', "tid", timehist.filter.tids, "tid,...", "only these threads"),
	OPT_STRING('C', "cpu", timehist.filter.cpus, "cpus", "only these CPUs"),
	OPT_STRING(0, "prio", timehist.priorities, "priority,...", "only tasks with these priorities"),
	OPT_STRING(0, "time", timehist.filter.time, "start,end", "only this span of time"),
	OPT_GROUP("Input"),
	INPUT_OPTIONS,
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_END,
};

static const struct option map_option_table[] = {
	OPT_BOOL(0, "compact", map.compact, "a column only for CPUs that have switched"),
	OPT_STRING(0, "cpus", map.cpus, "cpus", "only these CPUs"),
	OPT_STRING(0, "color-cpus", map.color_cpus, "cpus", "highlight these CPUs"),
	OPT_STRING(0, "color-pids", map.color_pids, "pid,...", "highlight these tasks"),
	OPT_STRING(0, "task-name", map.task_names, "name,...", "only switches to and from these tasks"),
	OPT_BOOL(0, "fuzzy-name", map.fuzzy_names, "let --task-name match a part of a name"),
	COMMON_OPTIONS,
	OPT_END,
};

static const struct option replay_option_table[] = {
	OPT_INT('r', "repeat", rounds, 0, "n", "the number of rounds; 0 is endless"),
	COMMON_OPTIONS,
	OPT_END,
};

static const struct command latency_subcommand, timehist_subcommand, map_subcommand, replay_subcommand;

static int show(const struct command *view, struct session *session, const struct sched_args *args, struct error *err)
{
	if (args->dump)
		return raw_view__print(session, &(struct raw_view){ .records = true }, err);
	if (view == &latency_subcommand)
		return latency__report(session, &args->latency, err);
	if (view == &timehist_subcommand)
		return timehist__report(session, &args->timehist, err);
	return view == &map_subcommand ? cpu_map__report(session, &args->map, err)
	                               : replay__run(session, args->rounds, err);
}

static const char *find_conflict(const struct sched_args *args)
{
	const struct timehist_options *timehist = &args->timehist;

	if (timehist->summary_only && (timehist->wakeups || timehist->next || timehist->cpu_visual ||
	                               timehist->priority || timehist->pre_migrations))
		return "-s prints no lines for -w, -n, -P, -V or --show-prio to add to. Use -S instead.";
	if ((timehist->style.sort || timehist->style.separator) && !timehist->summary_only && !timehist->with_summary)
		return "--sort and -x are for the summary. Add -s.";
	if (args->map.fuzzy_names && !args->map.task_names)
		return "--fuzzy-name needs --task-name.";
	return NULL;
}

static void warn_about_options(struct cli *cli, const struct sched_args *args)
{
	const struct timehist_options *timehist = &args->timehist;

	warn_about_ignored(
		cli,
		{ args->dump, ALL_BUT "--dump-raw-trace",
	          "with -D, which shows every record as it is stored. Leave out one of them." },
		{ timehist->summary_only, "--with-summary", "with -s. Leave out -s to see the lines too." },
		{ timehist->summary_only && timehist->idle_only, "--state",
	          "with both -s and -I. Use -S instead of -s." },
		{ timehist->summary_only && !timehist->idle_only, STACK_OPTIONS " " SYMBOL_OPTIONS,
	          "with -s, which prints no call chains. Use -S instead." },
		{ !args->call_graph, STACK_OPTIONS " " SYMBOL_OPTIONS, "with --no-call-graph. Leave out one of them." },
		{ !args->map.color, "--color-cpus --color-pids",
	          "without colours. Use a terminal, or 'perf config color.ui=always'." });
}

static int run_view(struct cli *cli, int argc, char **argv)
{
	const struct command *view = cli->command;
	struct sched_args args = { .call_graph = true, .rounds = DEFAULT_ROUNDS };
	int *max_stack = &args.analysis.session.resolver.max_stack;
	struct error err;
	int result = -1;

	if (command__parse(view, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (find_conflict(&args))
		return command__usage_error(view, "%s", find_conflict(&args));
	args.timehist.max_stack = args.call_graph ? MIN(*max_stack ?: DEFAULT_MAX_STACK, UINT16_MAX) : 0;
	*max_stack = args.timehist.max_stack + SCHEDULER_FRAMES;
	args.analysis.session.only_printed = "sched_switch"; /* for the letters of its states */
	if (terminal__wants_color(NULL, &cli->config, &args.map.color, &err))
		return command__fail(&err);
	warn_about_options(cli, &args);

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);

	if (session) {
		if (view != &replay_subcommand)
			pager__start(&cli->pager, &cli->config);
		result = show(view, session, &args, &err);
		if (!result)
			session__warn_about_ignored(session, cli);
	}
	return analysis__finish(&args.analysis, session, result, &err);
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	auto_outbuf struct outbuf events = { 0 };
	struct error err;

	if (event_list__add_scheduler(&events, true, &err))
		return command__fail(&err);

	const char *const preset[] = { "-c", "1", "-e", outbuf__string(&events), NULL };

	return delegate__run_on_all_cpus(&record_command, preset, cli, argc, argv);
}

struct stats_args {
	const char *input, *output, *cpus;
	bool force;
};

#undef OPTION_STRUCT
#define OPTION_STRUCT struct stats_args
static const struct option stats_options[] = {
	OPT_STRING('C', "cpu", cpus, "cpus", "only these CPUs"),
	OPT_STRING('i', "input", input, "file", "the recording to report"),
	OPT_STRING('o', "output", output, "file", "the recording to make"),
	OPT_BOOL('f', "force", force, "read files that belong to other users"),
	OPT_VERBOSE,
	OPT_END,
};

static const struct command stats_record, stats_report, stats_diff;

static int load_stats(const struct stats_args *args, const char *path, const int_vec *cpus, struct schedstat *stat,
                      struct error *err)
{
	if (schedstat__load(stat, path, args->force, err))
		return -1;
	schedstat__keep_cpus(stat, cpus);
	return stat->lines.count ? 0 : error__set(err, "%s has none of the CPUs that -C names.", path);
}

static int run_stats(struct cli *cli, int argc, char **argv)
{
	const struct command *mode = cli->command;
	const bool records = mode == &stats_record, compares = mode == &stats_diff;
	struct stats_args args = { 0 };
	const int operands = command__parse(mode, cli, &args, argc, argv);
	auto_vec int_vec cpus = { 0 };
	auto_struct(schedstat) first = { 0 };
	auto_struct(schedstat) second = { 0 };
	struct stats_run run = { argv, &cli->command_line, records ? args.output ?: DEFAULT_RECORDING : NULL, &cpus,
		                 0 };
	struct outbuf out = { 0 };
	struct error err;

	if (operands < 0)
		return EXIT_USAGE;
	if ((args.input && mode != &stats_report) || (args.output && !records))
		return command__usage_error(mode, "-i is for 'stats report', and -o for 'stats record'.");
	if (args.cpus && id_set__parse(&cpus, args.cpus, "CPUs", &err))
		return command__usage_error(mode, "%s", err.text);
	if (compares ? load_stats(&args, operands ? argv[0] : DEFAULT_RECORDING ".old", &cpus, &first, &err) ||
	                       load_stats(&args, operands > 1 ? argv[1] : DEFAULT_RECORDING, &cpus, &second, &err)
	    : mode == &stats_report ? load_stats(&args, args.input ?: DEFAULT_RECORDING, &cpus, &first, &err)
	                            : stats_run__measure(&run, &first, &err))
		return workload_failure_status(run.status, command__fail(&err));
	if (compares && first.version != second.version) {
		pr_error("the recordings have versions %u and %u of the counters. Report each by itself.",
		         first.version, second.version);
		return EXIT_FAILURE;
	}
	if (records) {
		pr_info("[ perf sched stats: Wrote samples to %s ]", run.output);
		return run.status;
	}
	if (!mode->runs_workload)
		pager__start(&cli->pager, &cli->config);
	schedstat__keep_cpus(&first, &cpus);
	schedstat__format(&first, compares ? &second : NULL, !compares || args.cpus, log_level.verbose > 0, &out);
	return command__print(&out) ?: run.status;
}

static const struct command stats_record = {
	.name = "sched stats record",
	.summary = "Store the counters from before and after",
	.usage = "sched stats record [<options>] [<command>]",
	.options = stats_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_stats,
};

static const struct command stats_report = {
	.name = "sched stats report",
	.summary = "Print what was counted",
	.usage = "sched stats report [<options>]",
	.options = stats_options,
	.run = run_stats,
};

static const struct command stats_diff = {
	.name = "sched stats diff",
	.summary = "Compare two recordings",
	.usage = "sched stats diff [<options>] [<before> [<after>]]",
	.options = stats_options,
	.max_operands = 2,
	.run = run_stats,
};

static const struct command stats_subcommand = {
	.name = "sched stats",
	.summary = "Show the scheduler's own counters, at almost no cost",
	.usage = "sched stats [<options>] [<command>]\nsched stats (record | report | diff) [<options>]",
	.options = stats_options,
	.runs_workload = true,
	.max_operands = -1,
	.subcommands = (const struct command *const[]){ &stats_record, &stats_report, &stats_diff, NULL },
	.run = run_stats,
};

static const struct command record_subcommand = {
	.name = "sched record",
	.summary = "Record the scheduler's events on all CPUs",
	.usage = "sched record [<record options>] [<command>]",
	.inner = &record_command,
	.run = run_record,
};

static const struct command latency_subcommand = {
	.name = "sched latency",
	.summary = "Show how long each task waited for a CPU",
	.usage = "sched latency [<options>]",
	.options = latency_option_table,
	.run = run_view,
};

static const struct command timehist_subcommand = {
	.name = "sched timehist",
	.summary = "Print the wait, delay and run time at each switch",
	.usage = "sched timehist [<options>]",
	.options = timehist_option_table,
	.run = run_view,
};

static const struct command map_subcommand = {
	.name = "sched map",
	.summary = "Print what is on each CPU at each switch",
	.usage = "sched map [<options>]",
	.options = map_option_table,
	.run = run_view,
};

static const struct command script_subcommand = {
	.name = "sched script",
	.summary = "Print each event",
	.usage = "sched script [<script options>]",
	.inner = &script_command,
};

static const struct command replay_subcommand = {
	.name = "sched replay",
	.summary = "Act out the recorded schedule with threads, and time it",
	.usage = "sched replay [<options>]",
	.options = replay_option_table,
	.run = run_view,
};

const struct command sched_command = {
	.name = "sched",
	.summary = "Record and analyse the scheduler's decisions",
	.usage = "sched <subcommand> [<options>]",
	.subcommands = (const struct command *const[]){ &record_subcommand, &latency_subcommand, &timehist_subcommand,
	                                                &map_subcommand, &script_subcommand, &replay_subcommand,
	                                                &stats_subcommand, NULL },
};
