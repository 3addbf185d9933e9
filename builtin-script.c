#include <strings.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/annotate/sampled-code.h"
#include "util/cmd/script/bundled.h"
#include "util/cmd/script/scripting.h"
#include "util/cmd/trace/constants.h"
#include "util/session/analysis.h"

#define GENERATED_SCRIPT "perf-script.py"

struct script_args {
	const char *input, *python_script, *generated_language;
	struct analysis analysis;
	struct script_options script;
	struct guest_choice guest;
	bool dump, dump_unsorted, checks, header, header_only, details, chose_fields, lists, all_cpus;
};

static int choose_fields(void *target, const char *value, struct error *err)
{
	struct script_args *args = target;

	args->chose_fields = true;
	return field_choice__parse(&args->script.fields, value, err);
}

#define FOR_TRACES "It decodes no hardware traces. For the last branches of each sample, record with -b."
#define FOR_DLFILTERS "Filter with a Python script of -s."
#define FOR_GUEST_FILES "Pass --guestkallsyms and --guestmodules."

#define OPTION_STRUCT struct script_args
static const struct option script_options[] = {
	OPT_GROUP("Input"),
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_GROUP("Scripts"),
	OPT_STRING('s', "script", python_script, "file", "pass the events to a Python script's handlers"),
	OPT_STRING('g', "gen-script", generated_language, "python",
	           "write " GENERATED_SCRIPT ", with a handler for each event"),
	OPT_BOOL('l', "list", lists, "list the bundled scripts"),
	OPT_BOOL('a', "all-cpus", all_cpus, "with a bundled script and a command, record the whole system"),
	OPT_GROUP("Output"),
	OPT_CALLBACK('F', "fields", REQUIRED, choose_fields, "[class:][+|-]field,...", "the fields to print"),
	OPT_BOOL('G', "hide-call-graph", script.hide_call_graph, "print only the sampled address, not its callers"),
	OPT_BOOL(0, "no-inline", script.no_inlines, "leave inlined functions out of call chains"),
	OPT_BOOL(0, "ns", script.nanoseconds, "print times in nanoseconds"),
	OPT_BOOL(0, "reltime", script.relative_time, "print times since the first line"),
	OPT_BOOL(0, "deltatime", script.delta_time, "print times since the line before"),
	OPT_BOOL('L', "Latency", script.narrow, "print the thread's name and the CPU in narrow columns"),
	OPT_STRING(0, "stop-bt", script.stop_functions, "function,...", "end call chains at these functions"),
	OPT_BOOL(0, "show-kernel-path", script.kernel_path, "name the kernel and its modules by their files"),
	OPT_BOOL(0, "xed", script.disassembles, "print the field insn as disasm"),
	OPT_BOOL(0, "per-event-dump", script.file_for_each_event, "write each event's samples to RECORDING.EVENT.dump"),
	OPT_GROUP("Other records"),
	OPT_BOOL(0, "show-mmap-events", script.show_mmap, "also print mappings"),
	OPT_BOOL(0, "show-task-events", script.show_task, "also print forks, execs, renames and exits"),
	OPT_BOOL(0, "show-switch-events", script.show_switch, "also print context switches"),
	OPT_BOOL(0, "show-lost-events", script.show_lost, "also print where records were lost"),
	OPT_BOOL(0, "show-namespace-events", script.show_namespace, "also print namespace records"),
	OPT_BOOL(0, "show-cgroup-events", script.show_cgroup, "also print cgroup records"),
	OPT_BOOL(0, "show-round-events", script.show_round, "also print the ends of rounds"),
	OPT_BOOL(0, "show-bpf-events", script.show_bpf, "also print where BPF programs were loaded"),
	OPT_BOOL(0, "show-text-poke-events", script.show_text_poke, "also print changes to the kernel's code"),
	OPT_GROUP("Other views"),
	OPT_BOOL(0, "header", header, "print the recording's header first"),
	OPT_BOOL(0, "header-only", header_only, "print only the header"),
	OPT_BOOL('I', "show-info", details, "print the header first, with the CPUs, caches and memory"),
	OPT_BOOL('D', "dump-raw-trace", dump, "print every record in hex and decoded"),
	OPT_BOOL(0, "dump-unsorted-raw-trace", dump_unsorted, "the same, in the order of the file"),
	OPT_BOOL('d', "debug-mode", checks, "only say how many records are lost or out of order"),
	OPT_INCLUDE(filter_option_table, script.filter),
	OPT_GROUP("Filters"),
	OPT_INT(0, "addr-range", script.address_range, 1, "n", "each address of -S stands for this many bytes"),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_GROUP("Symbols"),
	OPT_STRING(0, "guestkallsyms", guest.kallsyms, "file", "a copy of a guest's /proc/kallsyms"),
	OPT_STRING(0, "guestmodules", guest.modules, "file", "a copy of a guest's /proc/modules"),
	OPT_STRING(0, "guestvmlinux", guest.vmlinux, "file", "a guest's kernel image"),
	OPT_HIDDEN,
	OPT_UNNEEDED(0, "merge-callchains", NONE, NULL, "deferred call chains always join their samples"),
	OPT_LACKING(0, "no-merge-callchains", "-D shows deferred call chains apart from their samples."),
	OPT_LACKING(0, "insn-trace", FOR_TRACES),
	OPT_LACKING(0, "call-trace", FOR_TRACES),
	OPT_LACKING(0, "call-ret-trace", FOR_TRACES),
	OPT_LACKING(0, "graph-function", FOR_TRACES),
	OPT_LACKING(0, "max-blocks", "It is for the field brstackinsn. Use -F brstack."),
	OPT_LACKING(0, "dlfilter", FOR_DLFILTERS),
	OPT_LACKING(0, "dlarg", FOR_DLFILTERS),
	OPT_LACKING(0, "list-dlfilters", FOR_DLFILTERS),
	OPT_LACKING(0, "guestmount", FOR_GUEST_FILES),
	OPT_LACKING(0, "guest-code", FOR_GUEST_FILES),
	OPT_END,
};
#undef OPTION_STRUCT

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
	       script->show_cgroup || script->show_round || script->show_bpf || script->show_text_poke ||
	       args->checks || script->relative_time || script->delta_time || script->narrow || script->kernel_path ||
	       script->stop_functions || script->file_for_each_event || script->address_range || script->disassembles;
}

static int check_scripting(const struct script_args *args, const char *operand, struct error *err)
{
	const char *language = args->generated_language;

	if (operand && !args->python_script)
		return error__set(err,
		                  "unexpected argument '%s'. Name a recording with -i, and a script with -s. -l lists "
		                  "the bundled scripts.",
		                  operand);
	if (args->script.relative_time && args->script.delta_time)
		return error__set(err, "--reltime and --deltatime exclude each other.");
	if ((args->python_script || language) && shapes_text(args))
		return error__set(
			err,
			"-F, -D, --ns, --header-only, the --show options and the like shape the text that perf prints. "
			"Leave them out with -s and -g.");
	if (language && (args->python_script || filter_options__any(&args->script.filter) ||
	                 args->script.hide_call_graph || args->script.no_inlines))
		return error__set(err,
		                  "-g only writes a script. Give -s, the filters, -G and --no-inline when you run it.");
	if ((language && (!strcasecmp(language, "perl") || !strcasecmp(language, "pl"))) ||
	    (args->python_script &&
	     (ends_with(args->python_script, ".pl") || !strncasecmp(args->python_script, "perl:", 5))))
		return error__set_code(err, OPTIONS_LACKING,
		                       "this perf lacks Perl for -s and -g. Python is the only scripting language. "
		                       "Start with -g python.");
	if (language && !names_python(language, strlen(language)))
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
		{ args->header_only, ALL_BUT "--header-only --header --show-info",
	          "with --header-only. Use --header to see more." },
		{ args->generated_language, ALL_BUT "--gen-script --header --show-info",
	          "with -g, which only writes a script. Give it when you run that." },
		{ args->checks && !args->dump, ALL_BUT "--debug-mode --header --show-info",
	          "with -d, which prints no samples. Leave out one of them." },
		{ true, "--all-cpus", "when a recording is read. It is for 'perf script -a SCRIPT COMMAND'." },
		{ !args->script.filter.symbols, "--addr-range", "without -S. Give it an address." },
		{ args->dump,
	          "--fields --comms --pid --tid --cpu --time --dsos --symbols --hide-call-graph --reltime --deltatime "
	          "--Latency --stop-bt --show-kernel-path --per-event-dump --addr-range " STACK_OPTIONS
	          " " SYMBOL_OPTIONS,
	          "with -D, which shows every record as it is stored. Leave out one of them." },
		{ args->script.hide_call_graph, "--stop-bt " STACK_OPTIONS, "with -G. Leave out one of them." });
}

/* For after the run, because a stream names its events only as it goes. */
static void warn_about_fields(struct cli *cli, const struct script_args *args, const struct evlist *evlist)
{
	u32 flags = 0;
	bool has_chains = false;

	evlist_for_each(evsel, evlist) {
		const u32 fields = field_set__flags(field_choice__for_event(&args->script.fields, evsel, true));

		flags |= fields;
		has_chains |= evsel__has_stacks(evsel) && (args->python_script || (fields & FIELD_IP));
	}
	warn_about_ignored(
		cli,
		{ !(flags & (FIELD_TIME | FIELD_TOD)) && !args->dump, "--ns", "without the field time. Add it to -F." },
		{ !(flags & FIELD_TIME), "--reltime --deltatime", "without the field time. Add it to -F." },
		{ !(flags & FIELD_INSN), "--xed", "without the field insn. Add it to -F." },
		{ !has_chains, "--stop-bt " STACK_OPTIONS,
	          "when no call chains are printed. They need samples taken with -g, and the field ip." });
}

static int print_samples(struct session *session, struct script_options *options, struct error *err)
{
	const bool needs_code = field_choice__added_flags(&options->fields) & FIELDS_OF_INSTRUCTION;
	auto_ptr(instruction_source) code = options->instructions = needs_code ? sampled_code__new(err) : NULL;

	return needs_code && !code ? -1 : script__run(session, options, err);
}

/* Returns the exit status, or -1. */
static int read_recording(struct cli *cli, struct session *session, struct script_args *args, char **operands,
                          struct error *err)
{
	const struct raw_view view = { .header = args->header || args->header_only || args->details,
		                       .details = args->details,
		                       .records = args->dump && !args->header_only,
		                       .unsorted = args->dump_unsorted,
		                       .checks = args->checks && !args->header_only };

	if (!args->python_script && !args->generated_language)
		pager__start(&cli->pager, &cli->config);
	if (raw_view__print(session, &view, err))
		return -1;
	if (args->python_script)
		return python_script__run(session, args->python_script, operands, &args->script, err);
	if (!args->generated_language)
		return args->dump || args->header_only || args->checks ? 0 : print_samples(session, &args->script, err);
	if (python_script__generate(session, GENERATED_SCRIPT, err))
		return -1;
	pr_info("generated Python script: " GENERATED_SCRIPT);
	return 0;
}

static int run_script(struct cli *cli, int argc, char **argv)
{
	const struct bundled_tools tools = { &script_command, &record_command, &flame_command,
		                             command__find_subcommand(&data_command, "convert"), errno_name };
	struct script_args args = { .guest = cli->guest };
	auto_vec string_vec options = { 0 };
	struct error err;

	for (int i = 0; i < argc; i++)
		vec_push(&options, argv[i]);
	argc = command__parse(&script_command, cli, &args, argc, argv);
	if (argc < 0)
		return EXIT_USAGE;
	if (args.lists)
		return bundled__list();
	options.count -= (size_t)argc;
	if (argc && !args.python_script && bundled__is_named(argv[0]))
		return bundled__run(&tools, cli, &options, args.all_cpus, argc, argv);
	args.dump |= args.dump_unsorted;
	if (check_scripting(&args, argv[0], &err))
		return err.code == OPTIONS_LACKING ? (pr_error("%s", err.text), EXIT_USAGE)
		                                   : command__usage_error(&script_command, "%s", err.text);
	if (args.python_script && check_readable(args.python_script = without_language(args.python_script), &err))
		return command__fail(&err);
	warn_about_modes(cli, &args);
	cli->guest = args.guest;

	args.analysis.session.resolver.view = args.analysis.session.resolver.view ?: VIEW_ALL;

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);

	const int status = session ? read_recording(cli, session, &args, argv, &err) : -1;

	if (status >= 0)
		warn_about_fields(cli, &args, &session->header->evlist);
	return analysis__finish(&args.analysis, session, status, &err);
}

const struct command script_command = {
	.name = "script",
	.summary = "Print each sample of a recording, or pass it to a Python script",
	.usage = "script [<options>]\nscript [<options>] -s <script> [<argument>...]\nscript [<options>] -g python\n"
		 "script record <bundled script> [<record options>] [<command>]\n"
		 "script [<options>] report <bundled script> [<its options>]\n"
		 "script [<options>] <bundled script> [<record options>] [<command>]",
	.options = script_options,
	.runs_workload = true,
	.max_operands = -1,
	.offer_operands = bundled__offer,
	.run = run_script,
};
