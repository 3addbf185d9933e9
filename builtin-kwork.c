#include "builtin.h"
#include "util/cli/delegate.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/kwork/views.h"
#include "util/record/live.h"
#include "util/script/script.h"

#define DEFAULT_MAX_STACK 5

struct kwork_args {
	const char *input;
	struct analysis analysis;
	struct work_options work;
	struct work_view view;
	bool dump, live, call_graph;
};

static int add_classes(void *classes, const char *value, struct error *err)
{
	return work_classes__parse(classes, value, err);
}

#define OPTION_STRUCT struct kwork_args
#define CLASS_OPTION OPT_PARSED('k', "kwork", work.classes, add_classes, "class,...", "irq, softirq or workqueue")
#define COMMON_OPTIONS                                                                                                 \
	OPT_GROUP("Filters"), CLASS_OPTION, OPT_STRING('n', "name", work.name, "name", "only work of this name"),      \
		OPT_STRING('C', "cpu", work.filter.cpus, "cpus", "only these CPUs"),                                   \
		OPT_STRING(0, "time", work.filter.time, "start,end", "only this span of time"), OPT_GROUP("Input"),    \
		OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),                                  \
		OPT_BOOL('f', "force", analysis.session.force, "read files that belong to other users"),               \
		OPT_STRING(0, "vmlinux", analysis.dsos.options.vmlinux, "file", "the recorded kernel's image"),        \
		OPT_STRING(0, "kallsyms", analysis.dsos.options.kallsyms, "file",                                      \
	                   "the recorded kernel's /proc/kallsyms"),                                                    \
		OPT_STRING(0, "symfs", analysis.dsos.options.symfs, "directory",                                       \
	                   "look for binaries under this directory"),                                                  \
		OPT_GROUP("Output"),                                                                                   \
		OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded instead"), OPT_VERBOSE
#define TABLE_OPTIONS(keys)                                                                                            \
	OPT_STRING('s', "sort", view.style.sort, "key,...", keys),                                                     \
		OPT_SEPARATOR('x', view.style.separator, "print CSV; times are nanoseconds"), OPT_GROUP("Input"),      \
		OPT_BOOL('b', "use-bpf", live, "watch all CPUs, until the command ends or Ctrl-C")

static const struct option report_options[] = {
	COMMON_OPTIONS,
	OPT_BOOL('S', "with-summary", view.with_summary, "print the totals too"),
	TABLE_OPTIONS("runtime (default), max, count, name or cpu"),
	OPT_END,
};

static const struct option latency_options[] = {
	COMMON_OPTIONS,
	TABLE_OPTIONS("avg (default), max, count, name or cpu"),
	OPT_END,
};

static const struct option timehist_options[] = {
	COMMON_OPTIONS,
	OPT_BOOL('g', "call-graph", call_graph, "print the call chain at each entry"),
	OPT_INT(0, "max-stack", work.max_stack, 1, "n", "the functions to print of each"),
	OPT_END,
};

static const struct option record_options[] = { CLASS_OPTION, OPT_END };

static int print_rest(struct kwork_args *args, struct work_tracker *tracker, const struct session *session,
                      struct error *err)
{
	auto_outbuf struct outbuf out = { 0 };

	if (work_tracker__finish(tracker, session, err))
		return -1;
	work_view__finish(&args->view, tracker, &out);
	analysis__warn_about_kernel(&args->analysis);
	return outbuf__flush(&out, STDOUT_FILENO, err);
}

static int read_recording(struct cli *cli, struct kwork_args *args, struct work_tracker *tracker, struct error *err)
{
	const struct consumer consumer = work_tracker__consumer(tracker);
	auto_ptr(session) session = analysis__open(&args->analysis, args->input, err);

	if (!session)
		return -1;
	pager__start(&cli->pager, &cli->config);
	if (args->dump)
		return raw_view__print(session, &(struct raw_view){ .records = true }, err);
	if (session__run(session, &consumer, err) || print_rest(args, tracker, session, err))
		return -1;
	if (args->call_graph && !(evlist__sample_types(&session->header->evlist) & PERF_SAMPLE_CALLCHAIN))
		pr_warning("%s has no call chains. Record with -g.", session->name);
	return 0;
}

static int watch(struct cli *cli, struct kwork_args *args, struct work_tracker *tracker, char *const *command,
                 struct error *err)
{
	const struct consumer consumer = work_tracker__consumer(tracker);
	const struct target_options target = { .all_cpus = true };
	auto_outbuf struct outbuf events = { 0 };
	struct sampling sampling = { 0 };
	struct live live = { 0 };

	work_classes__put_events(args->work.classes, &events);

	bool failed = options__set(sampling_option_table, &sampling, "event", outbuf__string(&events), err) ||
	              live__open(&live, cli, &args->analysis, &sampling, &target, command, err) ||
	              live__start(&live, &consumer, err);

	if (!failed && !*command)
		pr_info("Watching all CPUs. Ctrl-C prints the table.");
	while (!failed && live__pump(&live, -1, NSEC_PER_SEC))
		;
	failed = failed || live__finish(&live, err) || print_rest(args, tracker, live.session, err);
	if (!failed && session__lost_samples(live.session))
		pr_warning("the kernel dropped %" PRIu64 " events, so some runs are missing.",
		           session__lost_samples(live.session));

	const int status = sampler__stop_workload(&live.sampler);

	live__close(&live);
	evlist__free(&sampling.evlist);
	return failed ? workload_failure_status(status, command__fail(err)) : status;
}

static const char *find_conflict(const struct kwork_args *args, int operands)
{
	if (args->live && (args->input || args->dump || args->work.filter.time))
		return "-i, -D and --time read a recording, so leave out -b.";
	if (operands && !args->live)
		return "to watch a command, add -b. To read a recording, name it with -i.";
	if (args->view.kind == VIEW_DELAYS && args->work.classes == BIT(WORK_IRQ))
		return "the kernel does not know when a device raised its interrupt. 'perf kwork report' has their run "
		       "times.";
	if (args->view.with_summary && args->view.style.separator)
		return "-S adds to the text, so leave out -x.";
	return NULL;
}

static void kwork_args__free(struct kwork_args *args)
{
	work_view__free(&args->view);
	analysis__free(&args->analysis);
}

static int run_view(struct cli *cli, int argc, char **argv)
{
	const struct command *view = cli->command;
	auto_struct(kwork_args) args = { .view.kind = view->options == report_options    ? VIEW_RUN_TIMES
		                                      : view->options == latency_options ? VIEW_DELAYS
		                                                                         : VIEW_EACH_RUN };
	auto_struct(work_tracker) tracker = { .options = &args.work, .see = work_view__see, .context = &args.view };
	const int operands = command__parse(view, cli, &args, argc, argv);
	struct error err;

	if (operands < 0)
		return EXIT_USAGE;
	if (find_conflict(&args, operands))
		return command__usage_error(view, "%s", find_conflict(&args, operands));
	if (work_view__check(&args.view, &err))
		return command__usage_error(view, "%s", err.text);
	args.work.needs_delays = args.view.kind == VIEW_DELAYS;
	args.call_graph |= args.work.max_stack;
	args.work.max_stack = args.call_graph ? args.work.max_stack ?: DEFAULT_MAX_STACK : 0;
	warn_about_ignored(cli, { args.dump, ALL_BUT "--dump-raw-trace",
	                          "with -D, which shows every record as it is stored. Leave out one of them." });
	if (analysis__prepare(&args.analysis, cli, &err))
		return command__fail(&err);
	if (args.live)
		return watch(cli, &args, &tracker, argv, &err);
	return read_recording(cli, &args, &tracker, &err) ? command__fail(&err) : 0;
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	auto_outbuf struct outbuf events = { 0 };
	struct kwork_args args = { 0 };

	if (delegate__take_options(cli->command, cli, &args, &record_command, &argc, argv) < 0)
		return EXIT_USAGE;
	work_classes__put_events(args.work.classes, &events);

	const char *const preset[] = { "-c", "1", "-e", outbuf__string(&events), NULL };

	return delegate__run_on_all_cpus(&record_command, preset, cli, argc, argv);
}

static int refuse_top(UNUSED struct cli *cli, UNUSED int argc, UNUSED char **argv)
{
	pr_error("this perf lacks kwork top. For each task's share of the CPUs, use 'perf sched timehist -s'.");
	return EXIT_USAGE;
}

static const struct command record_subcommand = {
	.name = "kwork record",
	.summary = "Record interrupts and queued work on all CPUs",
	.usage = "kwork record [-k <class,...>] [<record options>] [<command>]",
	.options = record_options,
	.inner = &record_command,
	.run = run_record,
};

static const struct command report_subcommand = {
	.name = "kwork report",
	.summary = "Show how long each ran",
	.usage = "kwork report [<options>]\nkwork report [<options>] -b [<command>]",
	.options = report_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_view,
};

static const struct command latency_subcommand = {
	.name = "kwork latency",
	.summary = "Show how long each waited to run",
	.usage = "kwork latency [<options>]\nkwork latency [<options>] -b [<command>]",
	.options = latency_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_view,
};

static const struct command timehist_subcommand = {
	.name = "kwork timehist",
	.summary = "Print each run, with its delay",
	.usage = "kwork timehist [<options>]",
	.options = timehist_options,
	.run = run_view,
};

static const struct command top_subcommand = {
	.name = "kwork top",
	.summary = "Lacking; see sched timehist -s",
	.usage = "kwork top",
	.run = refuse_top,
};

const struct command kwork_command = {
	.name = "kwork",
	.summary = "Time the kernel's interrupts and work queues",
	.usage = "kwork [<options>] (record | report | latency | timehist)",
	.subcommands = (const struct command *const[]){ &record_subcommand, &report_subcommand, &latency_subcommand,
	                                                &timehist_subcommand, &top_subcommand, NULL },
};
