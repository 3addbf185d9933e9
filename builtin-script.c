#include <strings.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/script/scripting.h"
#include "util/session/analysis.h"

#define GENERATED_SCRIPT "perf-script.py"

struct script_args {
	const char *input, *python_script, *generated_language;
	struct analysis analysis;
	struct script_options script;
	bool dump, header, header_only, chose_fields;
};

static int choose_fields(void *target, const char *value, struct error *err)
{
	struct script_args *args = target;

	args->chose_fields = true;
	return field_choice__parse(&args->script.fields, value, err);
}

#define OPTION_STRUCT struct script_args
static const struct option script_options[] = {
	OPT_GROUP("Input"),
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_GROUP("Scripts"),
	OPT_STRING('s', "script", python_script, "file", "pass the events to a Python script's handlers"),
	OPT_STRING('g', "gen-script", generated_language, "python",
	           "write " GENERATED_SCRIPT ", with a handler for each event"),
	OPT_GROUP("Output"),
	OPT_CALLBACK('F', "fields", REQUIRED, choose_fields, "[class:][+|-]field,...", "the fields to print"),
	OPT_BOOL('G', "hide-call-graph", script.hide_call_graph, "print only the sampled address, not its callers"),
	OPT_BOOL(0, "no-inline", script.no_inlines, "leave inlined functions out of call chains"),
	OPT_BOOL(0, "ns", script.nanoseconds, "print times in nanoseconds"),
	OPT_GROUP("Other records"),
	OPT_BOOL(0, "show-mmap-events", script.show_mmap, "also print mappings"),
	OPT_BOOL(0, "show-task-events", script.show_task, "also print forks, execs, renames and exits"),
	OPT_BOOL(0, "show-switch-events", script.show_switch, "also print context switches"),
	OPT_BOOL(0, "show-lost-events", script.show_lost, "also print where records were lost"),
	OPT_BOOL(0, "show-namespace-events", script.show_namespace, "also print namespace records"),
	OPT_BOOL(0, "show-cgroup-events", script.show_cgroup, "also print cgroup records"),
	OPT_BOOL(0, "show-round-events", script.show_round, "also print the ends of rounds"),
	OPT_GROUP("Other views"),
	OPT_BOOL(0, "header", header, "print the recording's header first"),
	OPT_BOOL(0, "header-only", header_only, "print only the header"),
	OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded"),
	OPT_INCLUDE(filter_option_table, script.filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_END,
};

static bool names_python(const char *language, size_t length)
{
	return (length == strlen("py") || length == strlen("python")) && !strncasecmp(language, "python", length);
}

static const char *without_language(const char *script)
{
	const char *colon = strchr(script, ':');

	return colon && names_python(script, (size_t)(colon - script)) ? colon + 1 : script;
}

static bool shapes_text(const struct script_args *args)
{
	const struct script_options *script = &args->script;

	return args->chose_fields || args->dump || args->header_only || script->nanoseconds || script->show_mmap ||
	       script->show_task || script->show_switch || script->show_lost || script->show_namespace ||
	       script->show_cgroup || script->show_round;
}

static int check_scripting(const struct script_args *args, const char *operand, struct error *err)
{
	const char *language = args->generated_language;

	if (operand && !args->python_script)
		return error__set(err, "unexpected argument '%s'. Name a recording with -i, and a script with -s.",
		                  operand);
	if ((args->python_script || language) && shapes_text(args))
		return error__set(err,
		                  "-F, -D, --ns, --header-only and the --show options shape the text that perf prints. "
		                  "Leave them out with -s and -g.");
	if (language && (args->python_script || filter_options__any(&args->script.filter) ||
	                 args->script.hide_call_graph || args->script.no_inlines))
		return error__set(err,
		                  "-g only writes a script. Give -s, the filters, -G and --no-inline when you run it.");
	if ((language && !names_python(language, strlen(language))) ||
	    (args->python_script &&
	     (ends_with(args->python_script, ".pl") || starts_with(args->python_script, "perl:"))))
		return error__set(err, "Python is the only scripting language. Start with -g python.");
	return 0;
}

static int check_readable(const char *script, struct error *err)
{
	auto_close const int fd = open_regular(script);

	return fd < 0 ? error__errno(err, "cannot read the script %s", script) : 0;
}

static void warn_about_modes(struct cli *cli, const struct script_args *args)
{
	warn_about_ignored(
		cli,
		{ args->header_only, ALL_BUT "--header-only --header",
	          "with --header-only. Use --header to see more." },
		{ args->generated_language, ALL_BUT "--gen-script --header",
	          "with -g, which only writes a script. Give it when you run that." },
		{ args->dump,
	          "--fields --comms --pid --tid --cpu --time --dsos --symbols --hide-call-graph " STACK_OPTIONS
	          " " SYMBOL_OPTIONS,
	          "with -D, which shows every record as it is stored. Leave out one of them." },
		{ args->script.hide_call_graph, STACK_OPTIONS, "with -G. Leave out one of them." });
}

/* For after the run, because a stream names its events only as it goes. */
static void warn_about_fields(struct cli *cli, const struct script_args *args, const struct evlist *evlist)
{
	bool has_times = false, has_chains = false;

	evlist_for_each(evsel, evlist) {
		const u32 fields = field_set__flags(field_choice__for_event(&args->script.fields, evsel, true));

		has_times |= !!(fields & FIELD_TIME);
		has_chains |= evsel__has_stacks(evsel) && (args->python_script || (fields & FIELD_IP));
	}
	warn_about_ignored(cli, { !has_times && !args->dump, "--ns", "without the field time. Add it to -F." },
	                   { !has_chains, STACK_OPTIONS,
	                     "when no call chains are printed. They need samples taken with -g, and the field ip." });
}

/* Returns the exit status, or -1. */
static int read_recording(struct cli *cli, struct session *session, const struct script_args *args, char **operands,
                          struct error *err)
{
	const struct raw_view view = { .header = args->header || args->header_only,
		                       .records = args->dump && !args->header_only };

	if (!args->python_script && !args->generated_language)
		pager__start(&cli->pager, &cli->config);
	if (raw_view__print(session, &view, err))
		return -1;
	if (args->python_script)
		return python_script__run(session, args->python_script, operands, &args->script, err);
	if (!args->generated_language)
		return args->dump || args->header_only ? 0 : script__run(session, &args->script, err);
	if (python_script__generate(session, GENERATED_SCRIPT, err))
		return -1;
	pr_info("generated Python script: " GENERATED_SCRIPT);
	return 0;
}

static int run_script(struct cli *cli, int argc, char **argv)
{
	struct script_args args = { 0 };
	struct error err;

	if (command__parse(&script_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (check_scripting(&args, argv[0], &err))
		return command__usage_error(&script_command, "%s", err.text);
	if (args.python_script && check_readable(args.python_script = without_language(args.python_script), &err))
		return command__fail(&err);
	warn_about_modes(cli, &args);

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);

	const int status = session ? read_recording(cli, session, &args, argv, &err) : -1;

	if (status >= 0)
		warn_about_fields(cli, &args, &session->header->evlist);
	return analysis__finish(&args.analysis, session, status, &err);
}

const struct command script_command = {
	.name = "script",
	.summary = "Print each sample of a recording, or pass it to a Python script",
	.usage = "script [<options>]\nscript [<options>] -s <script> [<argument>...]\nscript [<options>] -g python",
	.options = script_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_script,
};
