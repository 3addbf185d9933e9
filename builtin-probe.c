#include "builtin.h"
#include "util/probe/browse.h"
#include "util/probe/events.h"
#include "util/probe/filter.h"

#define DEFAULT_MAX_PROBES 128

enum probe_action {
	ACTION_ADD,
	ACTION_DEFINE,
	ACTION_DELETE,
	ACTION_LIST,
	ACTION_LINES,
	ACTION_VARIABLES,
	ACTION_FUNCTIONS,
};

#define REPLACING (BIT(ACTION_ADD) | BIT(ACTION_DELETE))

struct probe_task {
	enum probe_action action;
	const char *text;
	size_t targets_before;
	struct probe_request request;
	struct line_range range;
};

struct probe_args {
	VEC(struct probe_task) tasks;
	VEC(struct target_name) target_names;
	u64 actions; /* a bit for each */
	struct probe_targets targets;
	const char *filter;
	bool dry_run, force, externs, demangle;
	struct arena arena;
};

static int add_task(struct probe_args *args, enum probe_action action, const char *text, struct error *err)
{
	struct probe_task task = { .action = action, .text = text, .targets_before = args->target_names.count };
	int result = 0;

	if (action == ACTION_ADD || action == ACTION_DEFINE || action == ACTION_VARIABLES)
		result = probe_request__parse(&task.request, text, &args->arena, err);
	else if (action == ACTION_LINES)
		result = line_range__parse(&task.range, text, &args->arena, err);
	else if (text)
		result = name_filter__check(text, err);
	if (!result && action == ACTION_VARIABLES && (task.request.argument_count || task.request.event))
		return error__set(err, "-V takes a probe point alone, without a name or arguments.");
	vec_push(&args->tasks, task);
	args->actions |= BIT(action);
	return result;
}

#define TASK_OPTION(function, action)                                                                                  \
	static int function(void *args, const char *value, struct error *err)                                          \
	{                                                                                                              \
		return add_task(args, action, value, err);                                                             \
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
	vec_push(&((struct probe_args *)target)->target_names, (struct target_name){ PROBE_PROGRAM, value });
	return 0;
}

static int name_module(void *target, const char *value, UNUSED struct error *err)
{
	vec_push(&((struct probe_args *)target)->target_names, (struct target_name){ PROBE_MODULE, value });
	return 0;
}

#define OPTION_STRUCT struct probe_args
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
	OPT_QUIET,
	OPT_VERBOSE,
	OPT_END,
};

/* A task takes the last -x or -m before it, or else the first. */
static size_t target_index(const struct probe_task *task)
{
	return task->targets_before ? task->targets_before - 1 : 0;
}

static struct probe_target *target_of(struct probe_args *args, const struct probe_task *task,
                                      const struct probe_point *point, struct error *err)
{
	const struct target_name kernel = { .kind = PROBE_KERNEL };

	return probe_targets__get(&args->targets,
	                          args->target_names.count ? args->target_names.items[target_index(task)] : kernel,
	                          point, err);
}

static int make_plan(struct probe_args *args, struct probe_plan *plan, struct error *err)
{
	vec_for_each(task, &args->tasks) {
		if (task->action == ACTION_DELETE)
			continue;

		struct probe_target *target = target_of(args, task, &task->request.point, err);

		if (!target || probe_plan__add(plan, target, &task->request, err))
			return -1;
	}
	return 0;
}

static int print_definitions(struct probe_args *args, struct outbuf *out, struct error *err)
{
	struct probe_plan plan = { 0 };
	const int result = make_plan(args, &plan, err);

	for (size_t i = 0; i < plan.definitions.count && !result; i++) {
		auto_free char *text = probe_definition__text(&plan.definitions.items[i]);

		outbuf__put_name(out, text);
		outbuf__putc(out, '\n');
	}
	probe_plan__free(&plan);
	return result;
}

/* Nothing is removed for the sake of a replacement that has a mistake. */
static int rehearse(struct probe_args *args, struct error *err)
{
	const int verbose = log_level.verbose;
	struct probe_plan plan = { 0 };

	log_level.verbose = -1;

	const int result = make_plan(args, &plan, err);

	log_level.verbose = verbose;
	probe_plan__free(&plan);
	return result;
}

static int add_probes(struct probe_args *args, struct error *err)
{
	const bool has_stale_names = args->dry_run && args->actions == REPLACING;
	struct probe_registry registry;
	struct probe_plan plan = { .registry = has_stale_names ? NULL : &registry, .renames = args->force };
	const bool failed = probe_registry__open(&registry, err) || make_plan(args, &plan, err) ||
	                    probe_registry__add(&registry, &plan.definitions, args->dry_run, err);
	struct outbuf news = { 0 };

	if (!failed && log_level.verbose >= 0) {
		probe_events__announce(&plan.definitions, &args->targets, args->dry_run, &news);
		outbuf__flush(&news, STDERR_FILENO, err);
	}
	outbuf__free(&news);
	probe_plan__free(&plan);
	probe_registry__close(&registry);
	return failed ? -1 : 0;
}

static int run_on_events(struct probe_args *args, const struct probe_task *task, struct outbuf *out, struct error *err)
{
	const struct probe_target *owner = args->target_names.count ? target_of(args, task, NULL, err) : NULL;
	const struct probe_choice choice = { task->text ?: "*", owner ? owner->name : NULL };

	if (args->target_names.count && !owner)
		return -1;
	if (task->action == ACTION_DELETE)
		return probe_events__remove(&choice, args->dry_run, err);
	return probe_events__list(&choice, &args->targets, out, err);
}

static int run_task(struct probe_args *args, const struct probe_task *task, struct outbuf *out, struct error *err)
{
	if (task->action == ACTION_ADD || task->action == ACTION_DEFINE)
		return 0;
	if (task->action == ACTION_DELETE || task->action == ACTION_LIST)
		return run_on_events(args, task, out, err);

	struct probe_target *target =
		target_of(args, task, task->action == ACTION_LINES ? &task->range.point : &task->request.point, err);

	if (!target)
		return -1;
	if (task->action == ACTION_LINES)
		return browse_lines(target, &task->range, out, err);
	if (task->action == ACTION_VARIABLES)
		return browse_variables(target, &task->request.point, args->filter ?: "!__k???tab_* & !__crc_*",
		                        args->externs, out, err);

	auto_free char *both = task->text && args->filter ? xasprintf("%s | %s", task->text, args->filter) : NULL;

	browse_functions(target, both ?: task->text ?: args->filter ?: "!_*", out);
	return 0;
}

static int check_targets(const struct probe_args *args, struct error *err)
{
	for (size_t i = 0; i < args->target_names.count; i++) {
		bool is_used = false;

		vec_for_each(task, &args->tasks)
			is_used |= target_index(task) == i;
		if (!is_used)
			return error__set(err, "nothing is asked of %s. Put each -x or -m before its probes.",
			                  args->target_names.items[i].name);
	}
	return 0;
}

static int check_arguments(struct probe_args *args, int count, char **operands, struct error *err)
{
	struct outbuf joined = { 0 };

	/* The shell splits a probe at its blanks. */
	for (int i = 0; i < count; i++)
		outbuf__printf(&joined, "%s%s", i ? " " : "", operands[i]);

	const char *text = arena__strdup(&args->arena, outbuf__string(&joined));

	outbuf__free(&joined);
	if (count && add_task(args, ACTION_ADD, text, err))
		return -1;
	if (!args->actions)
		return error__set(err, "say what to do, such as 'perf probe -x PROGRAM FUNCTION' or --list.");
	if ((args->actions & (args->actions - 1)) && args->actions != REPLACING)
		return error__set(
			err, "only --add and --del can be combined. Put quotes around a probe that has arguments.");
	if (args->targets.options.symbols.vmlinux && args->target_names.count)
		return error__set(err, "-k is for probes in the kernel itself. Leave it out with -x or -m.");
	if (args->externs && args->actions != BIT(ACTION_VARIABLES))
		return error__set(err, "--externs needs -V.");
	if (args->filter && !(args->actions & (BIT(ACTION_VARIABLES) | BIT(ACTION_FUNCTIONS))))
		return error__set(err, "--filter needs -F or -V.");
	return (args->filter && name_filter__check(args->filter, err)) || check_targets(args, err) ? -1 : 0;
}

static int run_tasks(struct cli *cli, struct probe_args *args)
{
	struct probe_options *options = &args->targets.options;
	struct outbuf out = { 0 };
	struct error err;
	int status = 0;

	options->symbols.buildid_dir = cli->buildid_dir;
	options->symbols.may_download = true;
	options->symbols.no_demangle = !args->demangle;
	options->is_offline = !(args->actions & (BIT(ACTION_ADD) | BIT(ACTION_LIST)));
	if (args->actions == REPLACING && rehearse(args, &err))
		return command__fail(&err);
	vec_for_each(task, &args->tasks) {
		if (run_task(args, task, &out, &err))
			status = command__fail(&err);
	}
	if ((args->actions & BIT(ACTION_DEFINE)) && print_definitions(args, &out, &err))
		status = command__fail(&err);
	if ((args->actions & BIT(ACTION_ADD)) && !status && add_probes(args, &err))
		status = command__fail(&err);
	if (out.size && !(args->actions & BIT(ACTION_DEFINE)))
		pager__start(&cli->pager, &cli->config);
	return status | command__print(&out);
}

static int run_probe(struct cli *cli, int argc, char **argv)
{
	struct probe_args args = { .targets.options.max_probes = DEFAULT_MAX_PROBES, .demangle = true };
	const int count = command__parse(&probe_command, cli, &args, argc, argv);
	struct error err;
	int status = EXIT_USAGE;

	if (count >= 0)
		status = check_arguments(&args, count, argv, &err)
		                 ? command__usage_error(&probe_command, "%s", err.text)
		                 : run_tasks(cli, &args);
	probe_targets__free(&args.targets);
	vec_free(&args.tasks);
	vec_free(&args.target_names);
	arena__free(&args.arena);
	return status;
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
