#include "builtin.h"
#include "ui/stdio/c2c.h"
#include "ui/tui/browse.h"
#include "ui/tui/c2c.h"
#include "util/base/text.h"
#include "util/cli/delegate.h"
#include "util/cmd/c2c/text.h"
#include "util/cmd/mem/record.h"

struct c2c_args {
	const char *input;
	struct c2c_options c2c;
	struct analysis analysis;
	struct annotate_options annotate;
	enum interface interface;
	bool stats;
};

#define OPTION_STRUCT struct memory_request
static const struct option record_options[] = {
	OPT_STRINGS('e', "event", events, "event,...", "the events; 'list' shows this machine's"),
	OPT_INT('l', "ldlat", least_latency, 1, "cycles", "only loads that take this long; 30 by default"),
	OPT_BOOL('u', "all-user", all_user, "sample only user mode"),
	OPT_BOOL('k', "all-kernel", all_kernel, "sample only the kernel"),
	OPT_VERBOSE,
	OPT_END,
};
#undef OPTION_STRUCT

static int set_contention(void *target, const char *value, struct error *err)
{
	static const char *const names[] = { "tot", "lcl", "rmt", "peer" };
	const int found = find_word(value, names, ARRAY_SIZE(names));

	*(enum c2c_display *)target = CONTENTION_TOTAL + found;
	return found >= 0 ? 0 : error__set(err, "--display expects tot, lcl, rmt or peer, not '%s'.", value);
}

static int set_coalescing(void *target, const char *value, struct error *err)
{
	static const char *const names[] = { "pid", "tid", "iaddr", "dso" };
	auto_strings string_vec words = { 0 };
	u32 *coalescing = target;

	*coalescing = 0;
	split_list(&words, value, ", ");
	vec_for_each(word, &words) {
		const int found = find_word(*word, names, ARRAY_SIZE(names));

		if (found < 0 && strcmp(*word, "offset"))
			return error__set(err, "--coalesce expects pid, tid, iaddr or dso, not '%s'.", *word);
		*coalescing |= found < 0 ? 0 : (u32)BY_PID << found;
	}
	return 0;
}

static int add_node_detail(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	enum node_detail *detail = &((struct c2c_args *)target)->c2c.node_detail;

	*detail = MIN(*detail + 1, NODE_CPUS);
	return 0;
}

static int set_graph(void *target, const char *value, struct error *err)
{
	struct report_request *graphs = &((struct c2c_args *)target)->c2c.graphs;

	graphs->graph_requested = true;
	return value ? graph_options__parse(&graphs->graph, value, err) : 0;
}

static int set_syntax(void *target, const char *value, struct error *err)
{
	*(bool *)target = !strcmp(value, "intel");
	return *(bool *)target || !strcmp(value, "att") ? 0
	                                                : error__set(err, "-M expects att or intel, not '%s'.", value);
}

#define OPTION_STRUCT struct c2c_args
static const struct option report_options[] = {
	OPT_GROUP("Input"),
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_GROUP("Lines and rows"),
	OPT_PARSED('d', "display", c2c.contention, set_contention, "tot|lcl|rmt|peer", "the loads that rank the lines"),
	OPT_PARSED('c', "coalesce", c2c.coalescing, set_coalescing, "pid,tid,iaddr,dso",
	           "what makes a row of a line; iaddr by default"),
	OPT_BOOL(0, "double-cl", c2c.double_lines, "take pairs of lines, as the prefetcher does"),
	OPT_BOOL(0, "show-all", c2c.shows_all, "also the lines that are hardly contended, and the rows that only read"),
	OPT_GROUP("Output"),
	OPT_INCLUDE(interface_option_table, interface),
	OPT_BOOL(0, "stats", stats, "print only the statistics"),
	OPT_CALLBACK('N', "node-info", NONE, add_node_detail, NULL, "show each node's shares; twice, its CPUs"),
	OPT_BOOL(0, "full-symbols", c2c.whole_names, "do not shorten names"),
	OPT_BOOL(0, "no-source", c2c.no_source, "leave out the source lines"),
	OPT_PARSED('M', "disassembler-style", annotate.intel_syntax, set_syntax, "att|intel",
	           "for the browser's annotation"),
	OPT_GROUP("Stacks"),
	OPT_CALLBACK('g', "call-graph", FOLLOWING, set_graph, "style,threshold,order,...", "how call graphs are shown"),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_LACKING(0, "objdump", "The browser disassembles by itself. Use 'perf annotate --objdump'."),
	OPT_END,
};

static int run_record(struct cli *cli, int argc, char **argv)
{
	auto_struct(memory_request) request = { 0 };

	if (delegate__take_options(cli->command, cli, &request, &record_command, &argc, argv) < 0)
		return EXIT_USAGE;
	vec_push(&request.words, "--sample-cpu");
	if (may_sample_physical_addresses())
		vec_push(&request.words, "--phys-data");
	return memory_request__record(&request, &record_command, cli, argc, argv);
}

static int report(struct cli *cli, struct c2c_args *args, struct session *session, struct error *err)
{
	auto_struct(c2c) c2c = { 0 };
	auto_outbuf struct outbuf out = { 0 };
	bool color;

	if (choose_interface(&args->interface, args->stats ? "--stats" : NULL, true, err) ||
	    terminal__wants_color(NULL, &cli->config, &color, err))
		return -1;
	args->c2c.graphs.addresses = args->interface == INTERFACE_TUI;
	if (args->stats)
		args->c2c.graphs.graph.style = GRAPH_NONE;
	if (c2c__load(&c2c, &args->c2c, session, err))
		return -1;
	if (args->interface == INTERFACE_TUI && c2c.lines.count)
		return browse_c2c(&c2c, c2c__format_graph, &args->annotate, color, err);
	c2c__format_statistics(&c2c, &out);
	if (!args->stats)
		c2c__format_report(&c2c, &out);
	pager__start(&cli->pager, &cli->config);
	return outbuf__flush(&out, STDOUT_FILENO, err);
}

static int run_report(struct cli *cli, int argc, char **argv)
{
	struct c2c_args args = { .c2c = { .coalescing = BY_CODE, .graphs.graph = GRAPH_DEFAULTS } };
	struct error err;

	if (command__parse(cli->command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);

	return analysis__finish(&args.analysis, session, session ? report(cli, &args, session, &err) : -1, &err);
}

static const struct command c2c_record_command = {
	.name = "c2c record",
	.summary = "Sample loads and stores, with their CPUs",
	.usage = "c2c record [<options>] [--] [<record options>] [<command>]",
	.options = record_options,
	.inner = &record_command,
	.run = run_record,
};

static const struct command c2c_report_command = {
	.name = "c2c report",
	.summary = "Show the contended cache lines, and the code that touches each offset",
	.usage = "c2c report [<options>]",
	.options = report_options,
	.run = run_report,
};

const struct command c2c_command = {
	.name = "c2c",
	.summary = "Find false sharing: cache lines that cores take from each other",
	.usage = "c2c [<options>] (record | report)",
	.subcommands = (const struct command *const[]){ &c2c_record_command, &c2c_report_command, NULL },
};
