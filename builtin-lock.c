#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/lock/contention.h"
#include "util/cmd/lock/table.h"
#include "util/record/live.h"

#define USUAL_STACK_DEPTH 8

struct lock_args {
	const char *input, *output;
	struct analysis analysis;
	struct contention_options contention;
	struct lock_table table;
	struct target_options target;
	bool by_thread, by_lock, live;
};

static int add_types(void *target, const char *value, struct error *err)
{
	return lock_types__parse(&((struct lock_args *)target)->contention.types, value, err);
}

static int add_words(void *words, const char *value, UNUSED struct error *err)
{
	split_list(words, value, ", ");
	return 0;
}

#define OPTION_STRUCT struct lock_args
static const struct option contention_options[] = {
	OPT_GROUP("Input"),
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_GROUP("Output"),
	OPT_STRING(0, "output", output, "file", "write the table here instead of to stderr; - is stdout"),
	OPT_BOOL('t', "threads", by_thread, "a row for each thread"),
	OPT_BOOL('l', "lock-addr", by_lock, "a row for each lock"),
	OPT_STRING('k', "key", table.style.sort, "field,...",
	           "sort by contended, wait_total (default), wait_max, wait_min or avg_wait"),
	OPT_ALIAS("sort"),
	OPT_STRING('F', "field", table.fields, "field,...", "the columns"),
	OPT_INT('E', "entries", table.entries, 1, "n", "show only this many rows"),
	OPT_SEPARATOR('x', table.style.separator, "print CSV; times are nanoseconds"),
	OPT_GROUP("Filters"),
	OPT_CALLBACK('Y', "type-filter", REQUIRED, add_types, "type,...", "only such locks, as in mutex,rwsem:W"),
	OPT_PARSED('L', "lock-filter", contention.locks, add_words, "lock,...",
	           "only locks with these addresses or names"),
	OPT_PARSED('S', "callstack-filter", contention.stack_functions, add_words, "name,...",
	           "only waits with such a function on the stack"),
	OPT_GROUP("Stacks"),
	OPT_INT(0, "stack-skip", contention.stack_skip, 0, "n", "look for the caller only after this many frames"),
	OPT_INT(0, "max-stack", contention.max_stack, 1, "n", "the frames that -v shows"),
	OPT_GROUP("What to watch"),
	OPT_BOOL('b', "use-bpf", live, "watch the running system instead of reading a recording"),
	OPT_BOOL('a', "all-cpus", target.all_cpus, "watch everything that runs"),
	OPT_STRING('C', "cpu", target.cpus, "cpus", "watch these CPUs"),
	OPT_STRING('p', "pid", target.pids, "pid,...", "watch these processes"),
	OPT_STRING(0, "tid", target.tids, "tid,...", "watch these threads"),
	OPT_GROUP("Input"),
	OPT_BOOL('f', "force", analysis.session.force, "read files that belong to other users"),
	OPT_GROUP("Symbols"),
	OPT_STRING(0, "vmlinux", analysis.dsos.options.vmlinux, "file", "the recorded kernel's image"),
	OPT_STRING(0, "kallsyms", analysis.dsos.options.kallsyms, "file", "the recorded kernel's /proc/kallsyms"),
	OPT_GROUP("Output"),
	OPT_VERBOSE,
	OPT_QUIET,
	OPT_END,
};

static int print_table(const struct lock_args *args, const struct contention *contention, struct error *err)
{
	const bool to_file = args->output && strcmp(args->output, "-") != 0;
	auto_outbuf struct outbuf out = { 0 };
	int result = 0;

	lock_table__format(&args->table, contention, &out);
	if (to_file && overwrite_file(args->output, out.data, out.size))
		result = error__errno(err, "cannot write --output %s", args->output);
	/* A run that was watched cannot be read again, so its table goes to stderr if it must. */
	if (!to_file || result)
		result |= outbuf__flush(&out, args->output && !to_file ? STDOUT_FILENO : STDERR_FILENO, err);
	analysis__warn_about_kernel(&args->analysis);
	return result;
}

static int read_recording(struct lock_args *args, struct contention *contention, struct error *err)
{
	const struct consumer consumer = contention__consumer(contention);
	auto_ptr(session) session = analysis__open(&args->analysis, args->input, err);
	const bool failed = !session || session__run(session, &consumer, err) ||
	                    contention__check_events(contention, session, err) || print_table(args, contention, err);

	return failed ? command__fail(err) : 0;
}

static int watch(struct cli *cli, struct lock_args *args, struct contention *contention, char *const *command,
                 struct error *err)
{
	const struct consumer consumer = contention__consumer(contention);
	struct sampling sampling = { .kernel_chains = true };
	struct live live = { 0 };
	bool failed = options__set(sampling_option_table, &sampling, "event", CONTENTION_EVENTS, err) ||
	              live__open(&live, cli, &args->analysis, &sampling, &args->target, command, err) ||
	              live__start(&live, &consumer, err);

	while (!failed && live__pump(&live, -1, NSEC_PER_SEC))
		;
	failed = failed || live__finish(&live, err) || print_table(args, contention, err);
	if (!failed && session__lost_samples(live.session))
		pr_warning("the kernel dropped %" PRIu64 " events, so some waits are missing.",
		           session__lost_samples(live.session));

	const int status = sampler__stop_workload(&live.sampler);

	live__close(&live);
	evlist__free(&sampling.evlist);
	return failed ? workload_failure_status(status, command__fail(err)) : status;
}

static const char *find_conflict(const struct lock_args *args, int operands)
{
	if (args->by_thread && args->by_lock)
		return "-t and -l exclude each other.";
	if (args->live && args->input)
		return "-i reads a recording, so leave out -b, -a, -C, -p, --tid and the command.";
	if (operands && !args->live)
		return "to watch a command, add -b. To read a recording, name it with -i.";
	if (args->output && !args->live && paths_name_one_file(args->output, args->input ?: DEFAULT_RECORDING))
		return "--output names the recording itself. Choose another file.";
	return NULL;
}

static void warn_about_options(struct cli *cli, const struct lock_args *args)
{
	const struct contention_options *options = &args->contention;

	/* Programs read these rows from stderr. */
	if (args->table.style.separator && !args->output && log_level.verbose <= 0)
		return;
	warn_about_ignored(cli,
	                   { args->by_thread, "--stack-skip --max-stack --verbose",
	                     "with --threads, whose rows name no callers. Leave out one of them." },
	                   { args->by_lock, "--stack-skip --max-stack --verbose",
	                     "with --lock-addr, whose rows name no callers. Leave out one of them." },
	                   { options->grouping == CONTENTION_BY_CALLER, "--max-stack",
	                     "on rows by caller. Add -v to see stacks." },
	                   { args->by_thread && !options->locks.count && !options->stack_functions.count,
	                     SYMBOL_OPTIONS, "with --threads, unless -L or -S names a symbol. Leave it out." });
}

static void lock_args__free(struct lock_args *args)
{
	string_vec__free(&args->contention.locks);
	string_vec__free(&args->contention.stack_functions);
	analysis__free(&args->analysis);
}

static int run_contention(struct cli *cli, int argc, char **argv)
{
	auto_struct(lock_args) args = { .contention.max_stack = USUAL_STACK_DEPTH };
	auto_struct(contention) contention = { .options = &args.contention };
	const int operands = command__parse(cli->command, cli, &args, argc, argv);
	struct error err;

	if (operands < 0)
		return EXIT_USAGE;
	args.live |= args.target.all_cpus || args.target.cpus || args.target.pids || args.target.tids;
	args.table.no_heading = log_level.verbose < 0;
	args.contention.grouping = args.by_thread          ? CONTENTION_BY_THREAD
	                           : args.by_lock          ? CONTENTION_BY_LOCK
	                           : log_level.verbose > 0 ? CONTENTION_BY_STACK
	                                                   : CONTENTION_BY_CALLER;
	if (find_conflict(&args, operands))
		return command__usage_error(cli->command, "%s", find_conflict(&args, operands));
	if (lock_table__check(&args.table, &err))
		return command__usage_error(cli->command, "%s", err.text);
	warn_about_options(cli, &args);
	if (analysis__prepare(&args.analysis, cli, &err))
		return command__fail(&err);
	return args.live ? watch(cli, &args, &contention, argv, &err) : read_recording(&args, &contention, &err);
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	/* Upstream's 'perf lock' crashes on a kernel map that carries a build id. */
	static const char *const preset[] = { "--no-buildid-mmap", "--kernel-callchains", "-e", CONTENTION_EVENTS,
		                              NULL };

	return command__run_with(&record_command, preset, cli, argc, argv);
}

static const struct command lock_record_command = {
	.name = "lock record",
	.summary = "Record waits for kernel locks",
	.usage = "lock record [<record options>] [<command>]",
	.inner = &record_command,
	.run = run_record,
};

static const struct command contention_command = {
	.name = "lock contention",
	.summary = "Sum up the waits by caller, thread or lock",
	.usage = "lock contention [<options>]\nlock contention [<options>] -b [-a | -C <cpus> | -p <pid>] [<command>]",
	.options = contention_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_contention,
};

const struct command lock_command = {
	.name = "lock",
	.summary = "Show who waits for kernel locks",
	.usage = "lock [<options>] (record | contention)",
	.subcommands = (const struct command *const[]){ &lock_record_command, &contention_command, NULL },
};
