#include "builtin.h"
#include "util/cli/delegate.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/mem/dump.h"
#include "util/cmd/mem/record.h"
#include "util/session/analysis.h"

struct mem_args {
	struct memory_request request; /* its words are for report, too */
	struct access_dump_options dump;
	const char *cpus, *sort, *fields;
	bool dumps, force;
};

struct dump_args {
	const char *input;
	struct filter_options filter;
	struct analysis analysis;
};

#define OPTION_STRUCT struct mem_args
static const struct option common_options[] = {
	OPT_STRING('t', "type", request.types, "load,store", "the accesses to record"),
	OPT_BOOL('p', "phys-data", dump.physical, "also physical addresses"),
	OPT_BOOL(0, "data-page-size", dump.page_sizes, "also the sizes of the data's pages"),
	OPT_STRING('C', "cpu", cpus, "cpus", "only these CPUs"),
	OPT_BOOL('f', "force", force, "read files that belong to other users"),
	OPT_VERBOSE,
	OPT_END,
};

static const struct option record_options[] = {
	OPT_STRINGS('e', "event", request.events, "event,...", "the events; 'list' shows this machine's"),
	OPT_INT(0, "ldlat", request.least_latency, 1, "cycles", "only loads that take this long; 30 by default"),
	OPT_BOOL('U', "all-user", request.all_user, "sample only user mode"),
	OPT_BOOL('K', "all-kernel", request.all_kernel, "sample only the kernel"),
	OPT_INCLUDE(common_options, request),
	OPT_END,
};

static const struct option report_options[] = {
	OPT_STRING('s', "sort", sort, "key,...",
	           "what makes a row: mem, symbol_daddr, dcacheline, snoop, tlb and more"),
	OPT_STRING('F', "fields", fields, "key,...", "the columns: also weight, op, cache, memory and dtlb"),
	OPT_BOOL('D', "dump-raw-samples", dumps, "print a line for each access"),
	OPT_SEPARATOR('x', dump.separator, "separate fields by this instead of aligning them"),
	OPT_INCLUDE(common_options, request),
	OPT_LACKING('T', "type-profile", "It has no profiles of data types. Use --sort symbol_daddr or dcacheline."),
	OPT_END,
};
#undef OPTION_STRUCT

#define OPTION_STRUCT struct dump_args
static const struct option dump_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_INCLUDE(profile_filter_option_table, filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_END,
};

static void pass_flag(struct mem_args *args, const char *option, bool is_set)
{
	if (is_set)
		vec_push(&args->request.words, option);
}

static void pass_value(struct mem_args *args, const char *option, const char *value)
{
	pass_flag(args, option, value);
	pass_flag(args, value, value);
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	struct mem_args args = { 0 };
	int status = EXIT_USAGE;

	if (delegate__take_options(cli->command, cli, &args, &record_command, &argc, argv) >= 0) {
		pass_flag(&args, "--phys-data", args.dump.physical);
		pass_flag(&args, "--data-page-size", args.dump.page_sizes);
		pass_value(&args, "--cpu", args.cpus);
		status = memory_request__record(&args.request, &record_command, cli, argc, argv);
	}
	memory_request__free(&args.request);
	return status;
}

static int dump(struct cli *cli, const struct mem_args *mem, int argc, char **argv)
{
	const struct command command = { .name = "mem report",
		                         .usage = "mem report -D [<options>]",
		                         .options = dump_options };
	struct dump_args args = { .filter.cpus = mem->cpus, .analysis.session.force = mem->force };
	struct error err;

	if (command__parse(&command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);

	if (session)
		pager__start(&cli->pager, &cli->config);
	return analysis__finish(&args.analysis, session,
	                        session ? accesses__dump(session, &args.filter, &mem->dump, &err) : -1, &err);
}

/* A group on Intel's newer cores only pairs the loads with their helper, which has no samples. */
static int report(struct cli *cli, struct mem_args *args, int argc, char **argv)
{
	auto_free char *sort = xasprintf("%s%s%s", args->sort ?: "+", args->dump.physical ? ",phys_daddr" : "",
	                                 args->dump.page_sizes ? ",data_page_size" : "");

	pass_flag(args, "--mem-mode", true);
	pass_flag(args, "--no-group", true);
	pass_flag(args, "--show-nr-samples", !args->fields);
	pass_flag(args, "--force", args->force);
	pass_value(args, "--sort", args->sort || sort[1] ? sort : NULL);
	pass_value(args, "--fields", args->fields);
	pass_value(args, "--field-separator", args->dump.separator);
	pass_value(args, "--cpu", args->cpus);
	vec_push(&args->request.words, NULL);
	return command__run_with(&report_command, args->request.words.items, cli, argc, argv);
}

static int run_report(struct cli *cli, int argc, char **argv)
{
	struct mem_args args = { 0 };
	int status = EXIT_USAGE;

	if (delegate__take_options(cli->command, cli, &args, &report_command, &argc, argv) >= 0) {
		warn_about_ignored(
			cli, { true, "--type", "in a report, which has a table for each event that was recorded." },
			{ args.dumps, "--sort --fields", "with -D. Leave out one of them." });
		status = args.dumps ? dump(cli, &args, argc, argv) : report(cli, &args, argc, argv);
	}
	memory_request__free(&args.request);
	return status;
}

static const struct command mem_record_command = {
	.name = "mem record",
	.summary = "Sample loads and stores, with their addresses and latencies",
	.usage = "mem record [<options>] [<record options>] [<command>]",
	.options = record_options,
	.inner = &record_command,
	.run = run_record,
};

static const struct command mem_report_command = {
	.name = "mem report",
	.summary = "Show where the time of the accesses goes",
	.usage = "mem report [<options>] [<report options>]",
	.options = report_options,
	.inner = &report_command,
	.run = run_report,
};

const struct command mem_command = {
	.name = "mem",
	.summary = "Profile memory accesses",
	.usage = "mem [<options>] (record | report)",
	.subcommands = (const struct command *const[]){ &mem_record_command, &mem_report_command, NULL },
};
