#include "util/cmd/script/bundled.h"

#include "util/base/text.h"
#include "util/cli/delegate.h"
#include "util/cmd/script/reports.h"
#include "util/record/private-recording.h"
#include "util/session/analysis.h"

struct bundled_args {
	const char *input; /* first, so that a table can include another for the same struct */
	const char *output, *format;
	struct analysis analysis;
	struct filter_options filter;
	struct collapse_options collapse;
};

#define OPTION_STRUCT struct bundled_args
static const struct option reader_options[] = {
	OPT_GROUP("Input"),
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_INCLUDE(filter_option_table, filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_END,
};

static const struct option stackcollapse_options[] = {
	OPT_GROUP("Output"),
	OPT_BOOL(0, "include-pid", collapse.pids, "add the process id to the thread's name"),
	OPT_BOOL(0, "include-tid", collapse.tids, "add the thread id"),
	OPT_BOOL(0, "no-comm", collapse.no_comms, "leave the thread out"),
	OPT_BOOL(0, "kernel", collapse.marks_kernel, "end the kernel's functions in _[k]"),
	OPT_BOOL(0, "tidy-java", collapse.tidies_java, "shorten Java's signatures"),
	OPT_BOOL(0, "no-inline", collapse.no_inlines, "leave out inlined functions"),
	OPT_INCLUDE(reader_options, input),
	OPT_END,
};

static const struct option flamegraph_options[] = {
	OPT_STRING('o', "output", output, "file", "flamegraph.html by default"),
	OPT_STRING(0, "format", format, "html", "the only format"),
	OPT_UNNEEDED(0, "allow-download", NONE, NULL, "the page is built in"),
	OPT_LACKING(0, "template", "The page is built in. For another viewer, use 'perf script report stackcollapse'."),
	OPT_LACKING(0, "colorscheme", "The page's colours tell the kinds of code apart. Leave it out."),
	OPT_END,
};

#define FOR_COLORS "The profile has a colour for each kind of code. Leave it out."
static const struct option gecko_options[] = {
	OPT_STRING(0, "save-only", output, "file", "gecko_profile.json by default"),
	OPT_LACKING(0, "user-color", FOR_COLORS),
	OPT_LACKING(0, "kernel-color", FOR_COLORS),
	OPT_END,
};

static int report_flamegraph(const struct bundled_tools *tools, struct cli *cli, int argc, char **argv)
{
	struct bundled_args args = { .output = "flamegraph.html", .format = "html" };
	const int operands = delegate__take_options(cli->command, cli, &args, tools->flame, &argc, argv);

	if (operands)
		return operands < 0 ? EXIT_USAGE : command__usage_error(cli->command, "name a recording with -i.");
	if (strcmp(args.format, "html") || !strcmp(args.output, "-")) {
		pr_error("this perf lacks %s. Use 'perf script report stackcollapse' or 'perf data convert --to-json'.",
		         strcmp(args.format, "html") ? "any --format but html" : "flamegraph -o -");
		return EXIT_USAGE;
	}
	return command__run_with(tools->flame, (const char *const[]){ "-o", args.output, NULL }, cli, argc, argv);
}

static int report_gecko(const struct bundled_tools *tools, struct cli *cli, int argc, char **argv)
{
	struct bundled_args args = { .output = "gecko_profile.json" };

	if (delegate__take_options(cli->command, cli, &args, tools->convert, &argc, argv) < 0)
		return EXIT_USAGE;

	const int status = command__run_with(tools->convert, (const char *const[]){ "--to-firefox", args.output, NULL },
	                                     cli, argc, argv);

	if (!status)
		pr_info("Load it at https://profiler.firefox.com.");
	return status;
}

static int report_as_text(const struct bundled_tools *tools, struct cli *cli, int argc, char **argv)
{
	const struct command *command = cli->command;
	struct bundled_args args = { 0 };
	auto_outbuf struct outbuf out = { 0 };
	struct error err;

	if (command__parse(command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;

	const struct syscall_count_options calls = { .failures = strstr(command->name, "failed"),
		                                     .by_thread = ends_with(command->name, "by-pid"),
		                                     .task = argv[0],
		                                     .error_name = tools->error_name };
	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);
	int status = !session ? -1
	             : command->options == stackcollapse_options
	                     ? stacks__collapse(session, &args.filter, &args.collapse, &out, &err)
	                     : syscalls__count(session, &args.filter, &calls, &out, &err);

	if (!status) {
		pager__start(&cli->pager, &cli->config);
		status = outbuf__flush(&out, STDOUT_FILENO, &err);
	}
	return analysis__finish(&args.analysis, session, status, &err);
}

/* clang-format off */
#define BUNDLED(name_, operand, summary_, options_, run_) \
	{ .name = "script report " name_, .summary = (summary_), .usage = "script report " name_ " [<options>]" operand, \
	  .options = (options_), .max_operands = sizeof(operand) > 1 }, (run_)

static const struct bundled_script {
	struct command report;
	int (*run)(const struct bundled_tools *tools, struct cli *cli, int argc, char **argv);
	const char *recording[4]; /* the options for record */
} bundled_scripts[] = {
	{ BUNDLED("flamegraph", "", "draw a flame graph, as a page", flamegraph_options, report_flamegraph), { "-g" } },
	{ BUNDLED("gecko", "", "write a profile for the Firefox Profiler", gecko_options, report_gecko), { "-g" } },
	{ BUNDLED("stackcollapse", "", "print each stack and its number of samples", stackcollapse_options, report_as_text), { "-g" } },
	{ BUNDLED("syscall-counts", " [comm]", "count system calls", reader_options, report_as_text),
	  { "-e", "raw_syscalls:sys_enter" } },
	{ BUNDLED("syscall-counts-by-pid", " [comm]", "count each thread's system calls", reader_options, report_as_text),
	  { "-e", "raw_syscalls:sys_enter" } },
	{ BUNDLED("failed-syscalls", " [comm]", "count each program's failed system calls", reader_options, report_as_text),
	  { "-e", "raw_syscalls:sys_exit" } },
	{ BUNDLED("failed-syscalls-by-pid", " [comm]", "count each thread's errors, by system call", reader_options, report_as_text),
	  { "-e", "raw_syscalls:sys_exit" } },
	{ .run = NULL },
};
/* clang-format on */

static const struct bundled_script *find_bundled(const char *name)
{
	for (const struct bundled_script *script = bundled_scripts; script->run; script++) {
		if (name && !strcmp(command__word(&script->report), name))
			return script;
	}
	return NULL;
}

int bundled__list(void)
{
	struct outbuf out = { 0 };

	outbuf__puts(&out, "List of available trace scripts:\n");
	for (const struct bundled_script *script = bundled_scripts; script->run; script++) {
		auto_free char *form =
			xasprintf("%s%s", command__word(&script->report), script->report.max_operands ? " [comm]" : "");

		outbuf__printf(&out, "  %-36s %s\n", form, script->report.summary);
	}
	return command__print(&out);
}

void bundled__offer(struct completion *completion)
{
	const size_t given = completion->operands.count;

	if (!given) {
		completion__offer(completion, "record", "record what a bundled script needs");
		completion__offer(completion, "report", "run a bundled script on a recording");
	}
	for (const struct bundled_script *script = bundled_scripts; script->run; script++) {
		if (!given || (given == 1 && !find_bundled(completion->operands.items[0])))
			completion__offer(completion, command__word(&script->report), script->report.summary);
	}
}

/* Without a command or tasks, it is the whole system. `more` ends with NULL. */
static int record_for(const struct bundled_tools *tools, const struct bundled_script *script, const char *const *more,
                      struct cli *cli, int argc, char **argv)
{
	auto_vec VEC(const char *) words = { 0 };

	for (const char *const *word = script->recording; *word; word++)
		vec_push(&words, *word);
	do
		vec_push(&words, *more);
	while (*more++);

	if (delegate__take_options(&(struct command){ 0 }, cli, NULL, tools->record, &argc, argv))
		return command__run_with(tools->record, words.items, cli, argc, argv);
	return delegate__run_on_all_cpus(tools->record, words.items, cli, argc, argv);
}

/* Upstream takes a script's own options after "--", where -f is the format. */
static int report_with(const struct bundled_tools *tools, const struct bundled_script *script, struct cli *cli,
                       string_vec *before, char **after)
{
	auto_free char *format = xstrdup("--format");
	bool is_own = false;

	for (; *after; after++) {
		if (!strcmp(*after, "--"))
			is_own = true;
		else
			vec_push(before,
			         is_own && script->run == report_flamegraph && !strcmp(*after, "-f") ? format : *after);
	}
	vec_push(before, NULL);
	vec_for_each(word, before) {
		if (*word && is_help_option(*word))
			return command__print_usage(&script->report);
	}
	cli->command = &script->report;
	return script->run(tools, cli, (int)before->count - 1, before->items);
}

/* A command that fails is reported on all the same, and its status is ours. */
static int record_and_report(const struct bundled_tools *tools, const struct bundled_script *script, struct cli *cli,
                             string_vec *options, bool all_cpus, int argc, char **argv)
{
	auto_struct(private_recording) recording = { 0 };
	struct error err;

	if (private_recording__init(&recording, "script", "use 'perf script record'", &err))
		return command__fail(&err);

	const char *path = recording.path;
	auto_free char *input = xasprintf("--input=%s", path);
	const int status = record_for(tools, script, (const char *const[]){ "-o", path, all_cpus ? "-a" : NULL, NULL },
	                              cli, argc, argv);
	const bool has_recording = !access(path, F_OK);
	const int failure =
		has_recording ? report_with(tools, script, cli, options, (char *[]){ input, NULL }) : EXIT_FAILURE;

	if (!has_recording && !status)
		pr_error("the recording went elsewhere. Leave out -o, or use 'perf script record'.");
	if (has_recording && failure && failure != EXIT_READER_LEFT)
		pr_info("The recording is in %s, for 'perf %s -i'.", path, script->report.name);
	else
		unlink(path);
	return has_recording && failure ? failure : status ?: failure;
}

bool bundled__is_named(const char *word)
{
	return !strcmp(word, "record") || !strcmp(word, "report") || find_bundled(word);
}

int bundled__run(const struct bundled_tools *tools, struct cli *cli, string_vec *options, bool all_cpus, int argc,
                 char **argv)
{
	const bool records = !strcmp(argv[0], "record"), reports = !strcmp(argv[0], "report");
	const int skipped = 1 + (records || reports);
	const char *name = argv[skipped - 1];
	const struct bundled_script *script = find_bundled(name);

	/* As in upstream, this is then another name for record. */
	if (records && (!name || *name == '-'))
		return command__run_with(tools->record, (const char *const[]){ all_cpus ? "-a" : NULL, NULL }, cli,
		                         argc - 1, argv + 1);
	if (!name || *name == '-')
		return command__usage_error(tools->script, "name a script after 'report'. -l lists them.");
	if (!script) {
		pr_error("this perf lacks the script %s. -l lists the bundled ones, and -s runs a file of Python.",
		         name);
		return EXIT_USAGE;
	}
	vec_keep_if(word, options, strcmp(*word, "-a") && strcmp(*word, "--all-cpus") && strcmp(*word, "--"));
	if (records && options->count)
		return command__usage_error(tools->script, "the options of record follow the script's name.");
	if (records)
		return record_for(tools, script, (const char *const[]){ all_cpus ? "-a" : NULL, NULL }, cli,
		                  argc - skipped, argv + skipped);
	return reports ? report_with(tools, script, cli, options, argv + skipped)
	               : record_and_report(tools, script, cli, options, all_cpus, argc - skipped, argv + skipped);
}
