#include "builtin.h"
#include "ui/listing-options.h"
#include "ui/stdio/top.h"
#include "ui/tui/browse.h"
#include "util/base/text.h"
#include "util/capture/ignored-options.h"
#include "util/report/ignored-options.h"

#define DEFAULT_INTERVAL_NS (2 * NSEC_PER_SEC)

struct top_args {
	struct top_options top;
	struct top_text_options text;
	struct text_style style;
	struct annotate_options annotate;
	enum interface interface;
};

static int set_interval(void *target, const char *value, struct error *err)
{
	return top__parse_interval(value, &((struct top_args *)target)->top.interval_ns, err);
}

/* Upstream's -f N is --count-filter, and in every other command -f is --force. */
static int set_count_or_force(void *target, const char *value, struct error *err)
{
	struct top_options *top = &((struct top_args *)target)->top;

	top->analysis.session.force |= !value;
	return !value || (parse_int(value, &top->request.count_limit) && top->request.count_limit >= 0)
	               ? 0
	               : error__set(err, "-f expects a number of samples, not '%s'.", value);
}

#define OPTION_STRUCT struct top_args
static const struct option top_options[] = {
	OPT_INCLUDE(target_option_table, top.target),
	OPT_INCLUDE(event_option_table, top.sampling),
	OPT_GROUP("Output"),
	OPT_INCLUDE(interface_option_table, interface),
	OPT_CALLBACK('d', "delay", REQUIRED, set_interval, "seconds", "the time between updates"),
	OPT_BOOL('z', "zero", top.zero, "forget the samples at each update, instead of letting them decay"),
	OPT_INT('E', "entries", text.entries, 1, "n", "print this many rows, as text"),
	OPT_GROUP("Filters"),
	OPT_BOOL('K', "hide_kernel_symbols", top.hide_kernel, "hide the kernel's functions"),
	OPT_BOOL('U', "hide_user_symbols", top.hide_user, "hide the functions of programs"),
	OPT_GROUP("Rows and columns"),
	OPT_INCLUDE(report_option_table, top.request),
	OPT_STRING(0, "fields", top.request.fields, "key,...", "the columns: overhead, samples, period and sort keys"),
	OPT_BOOL(0, "show-cpu-utilization", top.request.show_cpu_modes,
	         "add columns for the kernel's and user code's shares"),
	OPT_ALIAS("showcpuutilization"),
	OPT_INCLUDE(width_option_table, style),
	OPT_GROUP("Filters"),
	OPT_STRING(0, "comms", top.request.filter.comms, "comm,...", "only these commands"),
	OPT_STRING(0, "dsos", top.request.filter.dsos, "dso,...", "only these binaries"),
	OPT_STRING(0, "symbols", top.request.filter.symbols, "name,...", "only these functions"),
	OPT_STRING(0, "symbol-filter", top.request.filter.symbol_part, "text", "only functions whose names hold this"),
	OPT_INT(0, "count-filter", top.request.count_limit, 0, "n", "only rows with more samples than this"),
	OPT_CALLBACK('f', NULL, FOLLOWING, set_count_or_force, "n", "with a number, the same as --count-filter"),
	OPT_STRING(0, "sym-annotate", text.annotated, "name", "annotate this function, as text"),
	OPT_INCLUDE(analysis_option_table, top.analysis),
	OPT_INCLUDE(weight_option_table, top.analysis.session),
	OPT_LACKING('D', "dump-symtab",
	            "'perf probe -F' lists the functions of the kernel, and with -x those of a binary."),
	OPT_INCLUDE(browser_listing_option_table, annotate),
	OPT_END,
};

static int show(struct cli *cli, struct top_args *args, struct error *err)
{
	const char *text_option = args->text.entries ? "-E" : args->text.annotated ? "--sym-annotate" : NULL;
	struct top top;

	args->style.is_verbose = log_level.verbose > 0;
	if (args->top.request.graph.has_branches && !args->top.sampling.branch_type)
		args->top.sampling.branch_type = PERF_SAMPLE_BRANCH_ANY;
	args->top.sampling.without_host = cli->guest.without_host;
	args->top.sampling.without_guests = cli->guest.without_guests;
	if (choose_interface(&args->interface, text_option, config__get_bool(&cli->config, "tui.top", true), err) ||
	    terminal__wants_color(NULL, &cli->config, &args->style.color, err) ||
	    sampling__apply_config(&args->top.sampling, &cli->config, err) ||
	    analysis__prepare(&args->top.analysis, cli, err))
		return -1;
	sampling__warn_about_ignored(&args->top.sampling, false, cli);

	int result = top__start(&top, &args->top, err);

	if (!result) {
		/* Only now is it known whether this user may watch CPUs. */
		events__warn_about_ignored(&args->top.sampling.evlist, top.live.sampler.target.kind == TARGET_CPUS,
		                           cli);
		report__warn_about_ignored(&top.report, cli);
		result = args->interface == INTERFACE_TUI
		                 ? browse(&top.report, &top, &args->style, &args->annotate, NULL, &cli->config, err)
		                 : top__print(&top, &args->text, err);
	}
	if (!result && top.target_ended)
		pr_info("The target has ended.");
	top__stop(&top);
	return result;
}

static int run_top(struct cli *cli, int argc, char **argv)
{
	struct top_args args = {
		.top = { .request = { .graph = GRAPH_DEFAULTS,
		                      .usual_sort = "dso,symbol",
		                      .children = config__get_bool(&cli->config, "top.children", true) ? TRISTATE_UNSET
		                                                                                       : TRISTATE_OFF,
		                      .no_inlines = true,
		                      .interactive = true },
		         .interval_ns = DEFAULT_INTERVAL_NS,
		         .command_line = &cli->command_line },
		.text = { .style = &args.style, .annotate = &args.annotate },
	};
	struct error err;
	int status = EXIT_USAGE;

	if (command__parse(&top_command, cli, &args, argc, argv) >= 0)
		status = show(cli, &args, &err) ? command__fail(&err) : 0;
	analysis__free(&args.top.analysis);
	evlist__free(&args.top.sampling.evlist);
	string_vec__free(&args.top.target.cgroups);
	vec_free(&args.style.widths);
	return status;
}

const struct command top_command = {
	.name = "top",
	.summary = "Show where the system or some processes spend their time, live",
	.usage = "top [<options>]",
	.options = top_options,
	.run = run_top,
};
