#include "builtin.h"
#include "util/base/text.h"
#include "util/cli/delegate.h"
#include "util/cli/ignored-options.h"
#include "util/cmd/kmem/kmem.h"
#include "util/session/analysis.h"

/* The globs take in the _node variants of older kernels. */
#define SLAB_EVENTS "kmem:kmalloc*,kmem:kmem_cache_alloc*,kmem:kfree,kmem:kmem_cache_free"
#define PAGE_EVENTS "kmem:mm_page_alloc/call-graph=fp/,kmem:mm_page_free"

struct kmem_args {
	const char *input;
	struct analysis analysis;
	struct kmem_options kmem;
	struct kmem_table_options *named_last; /* what -s and -l are for; NULL for both tables */
};

static int show_table(struct kmem_args *args, enum kmem_view view)
{
	args->named_last = &args->kmem.tables[view];
	args->named_last->shown = true;
	return 0;
}

static int show_callers(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	return show_table(target, KMEM_BY_CALLER);
}

static int show_allocations(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	return show_table(target, KMEM_BY_ALLOCATION);
}

static bool is_named(const struct kmem_args *args, int view)
{
	return !args->named_last || args->named_last == &args->kmem.tables[view];
}

static int set_sort(void *target, const char *value, UNUSED struct error *err)
{
	struct kmem_args *args = target;

	for (int view = 0; view < KMEM_VIEW_COUNT; view++) {
		if (is_named(args, view))
			args->kmem.tables[view].sort = value;
	}
	return 0;
}

static int set_lines(void *target, const char *value, struct error *err)
{
	struct kmem_args *args = target;
	int lines;

	if (!parse_int(value, &lines) || lines < 1)
		return error__set(err, "-l expects a number of rows from 1 up, not '%s'.", value);
	for (int view = 0; view < KMEM_VIEW_COUNT; view++) {
		if (is_named(args, view))
			args->kmem.tables[view].lines = lines;
	}
	return 0;
}

#define OPTION_STRUCT struct kmem_options
static const struct option allocator_options[] = {
	OPT_BOOL(0, "slab", slab, "the slab allocator (default)"),
	OPT_BOOL(0, "page", page, "the page allocator"),
	OPT_END,
};
#undef OPTION_STRUCT

#define OPTION_STRUCT struct kmem_args
static const struct option stat_options[] = {
	OPT_STRING('i', "input", input, "file", "the recording; - is stdin"),
	OPT_INCLUDE(allocator_options, kmem),
	OPT_CALLBACK(0, "caller", NONE, show_callers, NULL, "show a table of call sites"),
	OPT_CALLBACK(0, "alloc", NONE, show_allocations, NULL, "show a table of addresses or pages"),
	OPT_CALLBACK('s', "sort", REQUIRED, set_sort, "key,...",
	             "ptr, page, callsite, bytes, hit, pingpong, frag, order, migtype or gfp"),
	OPT_CALLBACK('l', "line", REQUIRED, set_lines, "n", "show only this many rows"),
	OPT_SEPARATOR('x', kmem.separator, "print only the tables, as CSV"),
	OPT_BOOL(0, "live", kmem.live, "only what is still allocated at the end"),
	OPT_BOOL(0, "raw-ip", kmem.raw_addresses, "show call sites as addresses"),
	OPT_STRING(0, "time", kmem.time, "start,end", "only this span of time"),
	OPT_BOOL('f', "force", analysis.session.force, "read files that belong to other users"),
	OPT_STRING('k', "vmlinux", analysis.dsos.options.vmlinux, "file", "the recorded kernel's image"),
	OPT_STRING(0, "kallsyms", analysis.dsos.options.kallsyms, "file", "the recorded kernel's /proc/kallsyms"),
	OPT_VERBOSE,
	OPT_END,
};

static int run_record(struct cli *cli, int argc, char **argv)
{
	struct kmem_options options = { 0 };

	if (delegate__take_options(cli->command, cli, &options, &record_command, &argc, argv) < 0)
		return EXIT_USAGE;

	const char *events = !options.page ? SLAB_EVENTS : options.slab ? SLAB_EVENTS "," PAGE_EVENTS : PAGE_EVENTS;
	const char *const preset[] = { "-e", events, options.page ? "--kernel-callchains" : NULL, NULL };

	return delegate__run_on_all_cpus(&record_command, preset, cli, argc, argv);
}

static void warn_about_options(struct cli *cli, const struct kmem_options *options)
{
	const bool has_callers = options->tables[KMEM_BY_CALLER].shown;

	warn_about_ignored(cli,
	                   { !has_callers && !options->tables[KMEM_BY_ALLOCATION].shown,
	                     "--sort --line --live --raw-ip", "without a table. Add --caller or --alloc." },
	                   { !options->page && (!has_callers || options->raw_addresses), SYMBOL_OPTIONS,
	                     "when no call site is named. Use --caller without --raw-ip." });
}

static int run_stat(struct cli *cli, int argc, char **argv)
{
	struct kmem_args args = { 0 };
	struct outbuf out = { 0 };
	struct error err;

	if (command__parse(cli->command, cli, &args, argc, argv) < 0)
		return EXIT_USAGE;
	if (args.kmem.separator && !args.named_last)
		return command__usage_error(cli->command, "-x is for the tables. Add --caller or --alloc.");
	args.kmem.slab |= !args.kmem.page;
	args.analysis.session.only_printed = args.kmem.page ? NULL : "";
	warn_about_options(cli, &args.kmem);

	struct session *session = analysis__start(&args.analysis, cli, args.input, &err);
	const int result = session ? kmem__report(session, &args.kmem, &out, &err) : -1;

	analysis__warn_about_kernel(&args.analysis);
	session__delete(session);
	analysis__free(&args.analysis);
	if (result)
		return command__fail(&err);
	pager__start(&cli->pager, &cli->config);
	return command__print(&out);
}

static const struct command kmem_record_command = {
	.name = "kmem record",
	.summary = "Record the kernel's allocations",
	.usage = "kmem record [--slab] [--page] [<record options>] [<command>]",
	.options = allocator_options,
	.inner = &record_command,
	.run = run_record,
};

static const struct command kmem_stat_command = {
	.name = "kmem stat",
	.summary = "Sum up recorded allocations",
	.usage = "kmem stat [<options>]",
	.options = stat_options,
	.run = run_stat,
};

const struct command kmem_command = {
	.name = "kmem",
	.summary = "Show who allocates kernel memory",
	.usage = "kmem [<options>] (record | stat)",
	.subcommands = (const struct command *const[]){ &kmem_record_command, &kmem_stat_command, NULL },
};
