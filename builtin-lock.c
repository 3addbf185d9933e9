#include <stdio.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/delegate.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/lock/contention.h"
#include "util/cmd/lock/info.h"
#include "util/cmd/lock/user.h"
#include "util/record/live.h"
#include "util/record/lock-waits.h"
#include "util/record/private-recording.h"
#include "util/script/script.h"
#include "util/sys/kernel.h"

#define USUAL_STACK_DEPTH 8

struct lock_args {
	const char *input, *output, *cgroups;
	struct analysis analysis;
	struct lock_options options;
	struct lock_table table;
	struct target_options target;
	bool by_thread, by_lock, by_owner, by_cgroup, by_name;
	bool user, live, dump, is_info;
};

static int add_types(void *types, const char *value, struct error *err)
{
	return lock_types__parse(types, value, err);
}

static int add_words(void *words, const char *value, UNUSED struct error *err)
{
	split_list(words, value, ", ");
	return 0;
}

#define OPTION_STRUCT struct lock_args
#define COMMON_OPTIONS                                                                                                 \
	OPT_GROUP("Input"), OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),                      \
		OPT_BOOL('f', "force", analysis.session.force, "read files that belong to other users"),               \
		OPT_GROUP("Symbols"),                                                                                  \
		OPT_STRING(0, "vmlinux", analysis.dsos.options.vmlinux, "file", "the recorded kernel's image"),        \
		OPT_STRING(0, "kallsyms", analysis.dsos.options.kallsyms, "file",                                      \
	                   "the recorded kernel's /proc/kallsyms"),                                                    \
		OPT_GROUP("Output"),                                                                                   \
		OPT_STRING(0, "output", output, "file", "write the table here instead of to stderr; - is stdout"),     \
		OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded instead"), OPT_VERBOSE,   \
		OPT_QUIET
#define TABLE_OPTIONS(keys)                                                                                            \
	OPT_BOOL('t', "threads", by_thread, "a row for each thread"),                                                  \
		OPT_STRING('k', "key", table.style.sort, "field,...", "sort by " keys), OPT_ALIAS("sort"),             \
		OPT_STRING('F', "field", table.fields, "field,...", "the columns"),                                    \
		OPT_INT('E', "entries", table.entries, 1, "n", "show only this many rows"),                            \
		OPT_SEPARATOR('x', table.style.separator, "print CSV; times are nanoseconds")

static const struct option contention_options[] = {
	OPT_GROUP("What to watch"),
	OPT_BOOL(0, "user", user, "the program's own locks (pthread, C++, Rust...) instead of the kernel's"),
	OPT_BOOL('b', "use-bpf", live, "watch the running system instead of reading a recording"),
	OPT_BOOL('a', "all-cpus", target.all_cpus, "watch everything that runs"),
	OPT_STRING('C', "cpu", target.cpus, "cpus", "watch these CPUs"),
	OPT_STRING('p', "pid", target.pids, "pid,...", "watch these processes"),
	OPT_STRING(0, "tid", target.tids, "tid,...", "watch these threads"),
	OPT_STRING('G', "cgroup-filter", cgroups, "name", "watch this cgroup"),
	COMMON_OPTIONS,
	TABLE_OPTIONS("contended, wait_total (default), wait_max, wait_min or avg_wait"),
	OPT_BOOL('l', "lock-addr", by_lock, "a row for each lock"),
	OPT_BOOL('o', "lock-owner", by_owner, "a row for each thread that held a lock"),
	OPT_BOOL(0, "lock-cgroup", by_cgroup, "a row for each cgroup"),
	OPT_GROUP("Filters"),
	OPT_PARSED('Y', "type-filter", options.types, add_types, "type,...", "only such locks, as in mutex,rwsem:W"),
	OPT_PARSED('L', "lock-filter", options.locks, add_words, "lock,...",
	           "only locks with these addresses or names"),
	OPT_PARSED('S', "callstack-filter", options.stack_functions, add_words, "name,...",
	           "only waits with such a function on the stack"),
	OPT_GROUP("Stacks"),
	OPT_INT(0, "stack-skip", options.stack_skip, 0, "n", "look for the caller only after this many frames"),
	OPT_INT(0, "max-stack", options.max_stack, 1, "n", "the frames that -v and --user show"),
	OPT_GROUP("Symbols"),
	OPT_STRING(0, "symfs", analysis.dsos.options.symfs, "directory", "look for binaries under this directory"),
	OPT_HIDDEN,
	OPT_UNNEEDED('M', "map-nr-entries", REQUIRED, "n", "the tables grow as they must"),
	OPT_LACKING('J', "inject-delay", "It never slows a lock down. -L shows the waits for one."),
	OPT_END,
};

static const struct option report_options[] = {
	COMMON_OPTIONS,
	TABLE_OPTIONS("acquired (default), contended, avg_wait, wait_total, wait_max or wait_min"),
	OPT_BOOL('c', "combine-locks", by_name, "a row for all locks of one name"),
	OPT_END,
};

static const struct option info_options[] = {
	COMMON_OPTIONS,
	OPT_BOOL('t', "threads", by_thread, "list the threads"),
	OPT_BOOL('m', "map", by_lock, "list the locks"),
	OPT_END,
};

static const struct option record_options[] = {
	OPT_BOOL(0, "user", user, "the program's own locks (pthread, C++, Rust...) instead of the kernel's"),
	OPT_END,
};

static int print_text(const struct lock_args *args, struct outbuf *out, struct error *err)
{
	const bool to_file = args->output && strcmp(args->output, "-") != 0;
	int result = 0;

	if (to_file && overwrite_file(args->output, out->data, out->size))
		result = error__errno(err, "cannot write --output %s", args->output);
	/* A run that was watched cannot be read again, so its table goes to stderr if it must. */
	if (!to_file || result)
		result |= outbuf__flush(out, args->output && !to_file ? STDOUT_FILENO : STDERR_FILENO, err);
	analysis__warn_about_kernel(&args->analysis);
	return result;
}

static int print_table(const struct lock_args *args, struct lock_rows *rows, struct error *err)
{
	auto_outbuf struct outbuf out = { 0 };

	lock_table__format(&args->table, rows, &out);
	return print_text(args, &out, err);
}

static enum lock_grouping choose_grouping(const struct lock_args *args)
{
	if (args->by_owner || args->by_thread)
		return args->by_owner ? LOCKS_BY_OWNER : LOCKS_BY_THREAD;
	if (args->user)
		return args->by_lock || args->table.is_report ? LOCKS_BY_FUTEX : LOCKS_BY_FUTEX_WITH_STACKS;
	if (args->by_cgroup || args->by_name)
		return args->by_cgroup ? LOCKS_BY_CGROUP : LOCKS_BY_NAME;
	if (args->by_lock || args->table.is_report)
		return LOCKS_BY_ADDRESS;
	return log_level.verbose > 0 ? LOCKS_BY_STACK : LOCKS_BY_CALLER;
}

static void warn_about_options(struct cli *cli, const struct lock_args *args)
{
	const struct lock_options *options = &args->options;
	const enum lock_grouping grouping = choose_grouping(args);

	/* Programs read these rows from stderr. */
	if ((args->table.style.separator && !args->output && log_level.verbose <= 0) || args->is_info ||
	    args->table.is_report)
		return;
	warn_about_ignored(cli,
	                   { args->dump, ALL_BUT "--dump-raw-trace",
	                     "with -D, which shows every record as it is stored. Leave out one of them." },
	                   { args->by_thread, "--stack-skip --max-stack --verbose",
	                     "with --threads, whose rows name no callers. Leave out one of them." },
	                   { args->by_lock, "--stack-skip --max-stack --verbose",
	                     "with --lock-addr, whose rows name no callers. Leave out one of them." },
	                   { args->by_owner || args->by_cgroup, "--stack-skip --max-stack --verbose",
	                     "on rows that name no callers. Leave it out." },
	                   { grouping == LOCKS_BY_CALLER, "--max-stack", "on rows by caller. Add -v to see stacks." },
	                   { args->user, "--vmlinux --kallsyms", "on a program's own locks. Leave it out." },
	                   { args->by_thread && !options->locks.count && !options->stack_functions.count,
	                     SYMBOL_OPTIONS, "with --threads, unless -L or -S names a symbol. Leave it out." });
}

static int show_user_locks(struct lock_args *args, struct session *session, struct error *err)
{
	auto_struct(user_locks) locks = { .options = &args->options, .rows.grouping = choose_grouping(args) };

	if (args->is_info || args->table.is_report || args->by_cgroup)
		return error__set(err,
		                  "%s has a program's own locks. Use 'perf lock contention', with -l or -t for a list.",
		                  session->name);
	session->options.resolver.source_lines = true;
	if (user_locks__read(&locks, session, err) || print_table(args, &locks.rows, err))
		return -1;
	analysis__warn_about_changed_files(&args->analysis);
	return 0;
}

static int read_recording(struct cli *cli, struct lock_args *args, const char *path, struct error *err)
{
	auto_ptr(session) session = analysis__open(&args->analysis, path, err);
	auto_outbuf struct outbuf out = { 0 };

	if (!session)
		return -1;
	args->user |= has_user_locks(session);
	warn_about_options(cli, args);
	if (args->dump)
		return raw_view__print(session, &(struct raw_view){ .records = true }, err);
	if (args->user)
		return show_user_locks(args, session, err);
	if (args->is_info)
		return lock_info__format(session, args->by_thread || !args->by_lock, args->by_lock || !args->by_thread,
		                         &out, err)
		               ?: print_text(args, &out, err);

	auto_struct(contention) contention = { .options = &args->options, .rows.grouping = choose_grouping(args) };
	const struct consumer consumer = contention__consumer(&contention);

	if (session__run(session, &consumer, err) || contention__check_events(&contention, session, err))
		return -1;
	return print_table(args, &contention.rows, err);
}

static int choose_events(const struct lock_args *args, struct sampling *sampling, struct error *err)
{
	if (options__set(sampling_option_table, sampling, "event", CONTENTION_EVENTS, err) ||
	    (args->by_cgroup && options__set(sampling_option_table, sampling, "all-cgroups", "true", err)))
		return -1;
	if (args->by_owner && options__set(sampling_option_table, sampling, "event", RELEASE_EVENT, err))
		return error__set(err,
		                  "-o needs the tracepoint " RELEASE_EVENT ", which this kernel lacks. -l shows the "
		                  "locks, and -v who waits for them.");
	return 0;
}

static int watch_kernel(struct cli *cli, struct lock_args *args, char *const *command, struct error *err)
{
	auto_struct(contention) contention = { .options = &args->options, .rows.grouping = choose_grouping(args) };
	const struct consumer consumer = contention__consumer(&contention);
	struct sampling sampling = { .kernel_chains = true };
	struct live live = { 0 };

	warn_about_options(cli, args);
	split_list(&args->target.cgroups, args->cgroups ?: "", "");

	bool failed = choose_events(args, &sampling, err) ||
	              live__open(&live, cli, &args->analysis, &sampling, &args->target, command, err) ||
	              live__start(&live, &consumer, err);

	while (!failed && live__pump(&live, -1, NSEC_PER_SEC))
		;
	failed = failed || live__finish(&live, err) || print_table(args, &contention.rows, err);
	if (!failed && session__lost_samples(live.session))
		pr_warning("the kernel dropped %" PRIu64 " events, so some waits are missing.",
		           session__lost_samples(live.session));

	const int status = sampler__stop_workload(&live.sampler);

	live__close(&live);
	evlist__free(&sampling.evlist);
	return failed ? workload_failure_status(status, command__fail(err)) : status;
}

/* `options` has pairs of an option and its value, which may be NULL. */
static int record_user_locks(struct cli *cli, const char *const (*options)[2], size_t count, int argc, char **argv)
{
	static const char *const preset[] = { "-g", "-k", "monotonic", "-e", FUTEX_EVENTS };
	auto_vec VEC(const char *) words = { 0 };
	struct error err;
	auto_free char *tracefs = tracefs__path(&err);

	if (!tracefs)
		return command__fail(&err);
	for (size_t i = 0; i < ARRAY_SIZE(preset); i++)
		vec_push(&words, preset[i]);
	for (size_t i = 0; i < count; i++) {
		if (options[i][1])
			vec_push(&words, options[i][0]);
		if (options[i][1] && *options[i][1])
			vec_push(&words, options[i][1]);
	}
	vec_push(&words, NULL);
	return command__run_with(&record_command, words.items, cli, argc, argv);
}

/* Only the recorder unwinds whole stacks and names generated code, so this goes through a file. */
static int watch_user_locks(struct cli *cli, struct lock_args *args, int argc, char **argv, struct error *err)
{
	auto_struct(private_recording) recording = { 0 };

	if (private_recording__init(&recording, "lock", "use 'perf lock record --user'", err))
		return command__fail(err);

	const struct target_options *target = &args->target;
	const char *path = recording.path;
	const char *const options[][2] = {
		{ "-o", path },         { "-a", target->all_cpus ? "" : NULL },
		{ "-C", target->cpus }, { "-p", target->pids },
		{ "-t", target->tids }, { "-G", args->cgroups },
		{ "--", "" },
	};
	const int verbose = log_level.verbose;

	warn_about_options(cli, args);
	log_level.verbose = -1;

	int status = record_user_locks(cli, options, ARRAY_SIZE(options), argc, argv);

	log_level.verbose = verbose;
	cli->typed.count = 0;
	if (!access(path, F_OK) && read_recording(cli, args, path, err))
		status = command__fail(err);
	unlink(path);
	return status;
}

static const char *find_conflict(const struct lock_args *args, int operands)
{
	if (!args->is_info && args->by_thread + args->by_lock + args->by_owner + args->by_cgroup + args->by_name > 1)
		return args->by_name ? "-t and -c exclude each other."
		                     : "-t, -l, -o and --lock-cgroup exclude each other.";
	if (args->live && (args->input || args->dump))
		return "-i and -D read a recording, so leave out -b, -a, -C, -p, -G, --tid and the command.";
	if (operands && !args->live)
		return "to watch a command, add -b or --user. To read a recording, name it with -i.";
	if (args->user && args->by_cgroup)
		return "--lock-cgroup is for the kernel's locks. With --user, -G chooses a cgroup.";
	if (args->cgroups && strchr(args->cgroups, ','))
		return "-G takes one cgroup. Name their parent, or use --lock-cgroup.";
	if (args->output && !args->live && paths_name_one_file(args->output, args->input ?: DEFAULT_RECORDING))
		return "--output names the recording itself. Choose another file.";
	return NULL;
}

static void lock_args__free(struct lock_args *args)
{
	string_vec__free(&args->options.locks);
	string_vec__free(&args->options.stack_functions);
	string_vec__free(&args->target.cgroups);
	analysis__free(&args->analysis);
}

static int run_view(struct cli *cli, int argc, char **argv)
{
	const struct command *view = cli->command;
	auto_struct(lock_args) args = { .options.max_stack = USUAL_STACK_DEPTH,
		                        .table.is_report = view->options == report_options,
		                        .is_info = view->options == info_options };
	const int operands = command__parse(view, cli, &args, argc, argv);
	const struct target_options *target = &args.target;
	struct error err;

	if (operands < 0)
		return EXIT_USAGE;
	args.live |= target->all_cpus || target->cpus || target->pids || target->tids || args.cgroups ||
	             (args.user && operands);
	args.table.no_heading = log_level.verbose < 0;
	args.options.is_csv = args.table.style.separator;
	args.options.all_stacks = log_level.verbose > 0;
	args.options.counts_acquisitions = args.table.is_report;
	if (find_conflict(&args, operands))
		return command__usage_error(view, "%s", find_conflict(&args, operands));
	if (lock_table__check(&args.table, &err))
		return command__usage_error(view, "%s", err.text);
	if (analysis__prepare(&args.analysis, cli, &err))
		return command__fail(&err);
	if (args.live)
		return args.user ? watch_user_locks(cli, &args, operands, argv, &err)
		                 : watch_kernel(cli, &args, argv, &err);
	return read_recording(cli, &args, args.input, &err) ? command__fail(&err) : 0;
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	/* Upstream's 'perf lock' crashes on a kernel map that carries a build id. */
	static const char *const preset[] = { "--no-buildid-mmap", "--kernel-callchains", "-e", CONTENTION_EVENTS,
		                              NULL };
	struct lock_args args = { 0 };

	if (delegate__take_options(cli->command, cli, &args, &record_command, &argc, argv) < 0)
		return EXIT_USAGE;
	return args.user ? record_user_locks(cli, NULL, 0, argc, argv)
	                 : command__run_with(&record_command, preset, cli, argc, argv);
}

static const struct command record_subcommand = {
	.name = "lock record",
	.summary = "Record waits for the kernel's locks, or for a program's",
	.usage = "lock record [--user] [<record options>] [<command>]",
	.options = record_options,
	.inner = &record_command,
	.run = run_record,
};

static const struct command contention_subcommand = {
	.name = "lock contention",
	.summary = "Sum up the waits by caller, thread or lock",
	.usage = "lock contention [<options>]\n"
		 "lock contention [<options>] --user (<command> | -p <pid>)\n"
		 "lock contention [<options>] -b [-a | -C <cpus> | -p <pid>] [<command>]",
	.options = contention_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_view,
};

static const struct command report_subcommand = {
	.name = "lock report",
	.summary = "Count how often each kernel lock was taken and waited for",
	.usage = "lock report [<options>]",
	.options = report_options,
	.run = run_view,
};

static const struct command info_subcommand = {
	.name = "lock info",
	.summary = "List the threads and the kernel locks of a recording",
	.usage = "lock info [<options>]",
	.options = info_options,
	.run = run_view,
};

static const struct command script_subcommand = {
	.name = "lock script",
	.summary = "Print each event",
	.usage = "lock script [<script options>]",
	.inner = &script_command,
};

const struct command lock_command = {
	.name = "lock",
	.summary = "Show who waits for locks, and who holds them",
	.usage = "lock [<options>] (record | contention | report | info | script)",
	.subcommands = (const struct command *const[]){ &record_subcommand, &contention_subcommand, &report_subcommand,
	                                                &info_subcommand, &script_subcommand, NULL },
};
