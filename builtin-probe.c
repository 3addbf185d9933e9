#include "builtin.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/probe/filter.h"
#include "util/cmd/probe/job.h"

#define DEFAULT_MAX_PROBES 128

#define TASK_OPTION(function, action)                                                                                  \
	static int function(void *job, const char *value, struct error *err)                                           \
	{                                                                                                              \
		return probe_job__add(job, action, value, err);                                                        \
	}

TASK_OPTION(ask_add, ACTION_ADD)
TASK_OPTION(ask_define, ACTION_DEFINE)
TASK_OPTION(ask_delete, ACTION_DELETE)
TASK_OPTION(ask_list, ACTION_LIST)
TASK_OPTION(ask_lines, ACTION_LINES)
TASK_OPTION(ask_variables, ACTION_VARIABLES)
TASK_OPTION(ask_functions, ACTION_FUNCTIONS)

static int name_program(void *target, const char *value, UNUSED struct error *err)
{
	vec_push(&((struct probe_job *)target)->target_names, (struct target_name){ PROBE_PROGRAM, value });
	return 0;
}

static int name_module(void *target, const char *value, UNUSED struct error *err)
{
	vec_push(&((struct probe_job *)target)->target_names, (struct target_name){ PROBE_MODULE, value });
	return 0;
}

#define OPTION_STRUCT struct probe_job
static const struct option probe_options[] = {
	OPT_CALLBACK('a', "add", REQUIRED, ask_add, "probe", "add [[GROUP:]EVENT=]POINT [[NAME=]ARGUMENT...]"),
	OPT_CALLBACK('D', "definition", REQUIRED, ask_define, "probe", "print it in the kernel's syntax instead"),
	OPT_CALLBACK('d', "del", REQUIRED, ask_delete, "[group:]event", "remove the events that match"),
	OPT_CALLBACK('l', "list", FOLLOWING, ask_list, "[group:]event", "list the probes"),
	OPT_CALLBACK('F', "funcs", FOLLOWING, ask_functions, "filter", "list the functions, or with '%*' the markers"),
	OPT_CALLBACK('L', "line", REQUIRED, ask_lines, "range", "show the lines that can be probed"),
	OPT_CALLBACK('V', "vars", REQUIRED, ask_variables, "point", "show the variables that can be read there"),
	OPT_CALLBACK('x', "exec", REQUIRED, name_program, "file", "probe this program or library"),
	OPT_CALLBACK('m', "module", REQUIRED, name_module, "name|file", "probe this kernel module"),
	OPT_STRING('k', "vmlinux", targets.options.symbols.vmlinux, "file",
	           "the kernel's image, with debug information"),
	OPT_STRING('s', "source", targets.options.source_folder, "dir", "where the source files are"),
	OPT_STRING(0, "symfs", targets.options.symbols.symfs, "dir", "look for debug files under this folder"),
	OPT_BOOL('n', "dry-run", dry_run, "say what would be added or removed"),
	OPT_BOOL('f', "force", force, "number a new event whose name is taken"),
	OPT_BOOL(0, "no-inlines", targets.options.no_inlines, "leave out inlined copies"),
	OPT_INT(0, "max-probes", targets.options.max_probes, 1, "n", "the most places for one probe; 128 by default"),
	OPT_BOOL(0, "externs", externs, "with -V, show globals too"),
	OPT_STRING(0, "filter", filter, "filter", "with -F or -V, show only these names"),
	OPT_BOOL(0, "demangle", demangle, "with -F, show readable names; on by default"),
	OPT_INT(0, "target-ns", targets.options.pid, 1, "pid", "-x names a file in this process's container"),
	OPT_BOOL(0, "cache", cache, "with --list, show the markers of the files in the build-id cache"),
	OPT_BOOL(0, "bootconfig", bootconfig, "with -D, print it for the kernel's boot configuration"),
	OPT_UNNEEDED(0, "demangle-kernel", NONE, NULL, "the kernel's names are demangled like any others"),
	OPT_LACKING(0, "range", "'perf probe -V FUNC:LINE' shows the variables that can be read at each line."),
	OPT_QUIET,
	OPT_VERBOSE,
	OPT_END,
};

static int check_arguments(struct probe_job *job, int count, char **operands, struct error *err)
{
	auto_outbuf struct outbuf joined = { 0 };

	/* The shell splits a probe at its blanks. */
	for (int i = 0; i < count; i++)
		outbuf__printf(&joined, "%s%s", i ? " " : "", operands[i]);

	const char *text = arena__strdup(&job->arena, outbuf__string(&joined));

	if (count && probe_job__add(job, ACTION_ADD, text, err))
		return -1;
	if (!job->actions)
		return error__set(err, "say what to do, such as 'perf probe -x PROGRAM FUNCTION' or --list.");
	if ((job->actions & (job->actions - 1)) && job->actions != REPLACING)
		return error__set(
			err, "only --add and --del can be combined. Put quotes around a probe that has arguments.");
	if (job->targets.options.symbols.vmlinux && job->target_names.count)
		return error__set(err, "-k is for probes in the kernel itself. Leave it out with -x or -m.");
	if (job->cache && (job->actions != BIT(ACTION_LIST) || job->target_names.count))
		return error__set(err, "this perf lacks a cache of definitions, so --cache goes with --list alone. To "
		                       "keep a definition, print it with -D.");
	if (job->bootconfig && job->actions != BIT(ACTION_DEFINE))
		return error__set(err, "--bootconfig needs -D.");
	if (job->targets.options.pid && !job->target_names.count)
		return error__set(err, "--target-ns needs -x.");
	if (job->externs && job->actions != BIT(ACTION_VARIABLES))
		return error__set(err, "--externs needs -V.");
	if (job->filter && !(job->actions & (BIT(ACTION_VARIABLES) | BIT(ACTION_FUNCTIONS))))
		return error__set(err, "--filter needs -F or -V.");
	return (job->filter && name_filter__check(job->filter, err)) || probe_job__check_targets(job, err) ? -1 : 0;
}

static void probe_job__free(struct probe_job *job)
{
	probe_targets__free(&job->targets);
	vec_free(&job->tasks);
	vec_free(&job->target_names);
	arena__free(&job->arena);
}

static int run_probe(struct cli *cli, int argc, char **argv)
{
	auto_struct(probe_job) job = { .targets.options.max_probes = DEFAULT_MAX_PROBES, .demangle = true };
	const int count = command__parse(&probe_command, cli, &job, argc, argv);
	const u64 placing = BIT(ACTION_ADD) | BIT(ACTION_DEFINE);
	struct error err;

	if (count < 0)
		return EXIT_USAGE;
	if (check_arguments(&job, count, argv, &err))
		return command__usage_error(&probe_command, "%s", err.text);
	warn_about_ignored(cli,
	                   { !(job.actions & BIT(ACTION_ADD)), "--force", "when no probe is added. Leave it out." },
	                   { !(job.actions & placing), "--max-probes", "without --add or --definition. Leave it out." },
	                   { !(job.actions & (placing | BIT(ACTION_VARIABLES) | BIT(ACTION_LINES))),
	                     "--source --no-inlines", "with --del, --list or --funcs. Leave it out." },
	                   { job.actions == BIT(ACTION_DELETE), "--vmlinux", "with --del. Leave it out." });
	return probe_job__run(&job, cli);
}

const struct command probe_command = {
	.name = "probe",
	.summary = "Define tracepoints in programs and in the kernel",
	.usage = "probe [<options>] <point> [<argument>...]\n"
		 "probe [<options>] --del <[group:]event>\n"
		 "probe [<options>] --list | --funcs | --line <range> | --vars <point>",
	.options = probe_options,
	.max_operands = -1,
	.run = run_probe,
};
