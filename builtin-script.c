#include "builtin.h"
#include "util/script/script.h"
#include "util/session/analysis.h"

struct script_args {
	const char *input;
	struct analysis analysis;
	struct script_options script;
	bool dump, header, header_only;
};

static int choose_fields(void *target, const char *value, struct error *err)
{
	return field_choice__parse(&((struct script_args *)target)->script.fields, value, err);
}

#define OPTION_STRUCT struct script_args
static const struct option script_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_CALLBACK('F', "fields", REQUIRED, choose_fields, "[class:][+|-]field,...", "the fields to print"),
	OPT_BOOL('G', "hide-call-graph", script.hide_call_graph, "print only the sampled address, not its callers"),
	OPT_BOOL(0, "no-inline", script.no_inlines, "leave inlined functions out of call chains"),
	OPT_BOOL(0, "ns", script.nanoseconds, "print times in nanoseconds"),
	OPT_BOOL(0, "show-mmap-events", script.show_mmap, "also print mappings"),
	OPT_BOOL(0, "show-task-events", script.show_task, "also print forks, execs, renames and exits"),
	OPT_BOOL(0, "show-switch-events", script.show_switch, "also print context switches"),
	OPT_BOOL(0, "show-lost-events", script.show_lost, "also print where records were lost"),
	OPT_BOOL(0, "show-namespace-events", script.show_namespace, "also print namespace records"),
	OPT_BOOL(0, "show-cgroup-events", script.show_cgroup, "also print cgroup records"),
	OPT_BOOL(0, "show-round-events", script.show_round, "also print the ends of rounds"),
	OPT_BOOL(0, "header", header, "print the recording's header first"),
	OPT_BOOL(0, "header-only", header_only, "print only the header"),
	OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded"),
	OPT_INCLUDE(filter_option_table, script.filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_END,
};

static int print_recording(struct session *session, const struct script_args *args, struct error *err)
{
	const struct raw_view view = { .header = args->header || args->header_only,
		                       .records = args->dump && !args->header_only };

	if (raw_view__print(session, &view, err))
		return -1;
	return args->dump || args->header_only ? 0 : script__run(session, &args->script, err);
}

static int run_script(struct cli *cli, int argc, char **argv)
{
	struct script_args args = { 0 };
	struct session *session = NULL;
	struct error err;
	int result = -1;

	if (command__parse(&script_command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (!analysis__prepare(&args.analysis, cli, &err))
		session = analysis__open(&args.analysis, args.input, &err);
	if (session) {
		pager__start(&cli->pager, &cli->config);
		result = print_recording(session, &args, &err);
		analysis__warn_about_changed_files(&args.analysis);
	}
	session__delete(session);
	analysis__free(&args.analysis);
	return result ? command__fail(&err) : 0;
}

const struct command script_command = {
	.name = "script",
	.summary = "Print each sample of a recording",
	.usage = "script [<options>]",
	.options = script_options,
	.run = run_script,
};
