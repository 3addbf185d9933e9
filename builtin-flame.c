#include <stdio.h>
#include <sys/stat.h>

#include "builtin.h"
#include "util/base/file.h"
#include "util/cmd/flame/flame.h"
#include "util/event/heap.h"
#include "util/record/private-recording.h"
#include "util/report/advice.h"

struct flame_args {
	struct flame_request request;
	struct analysis analysis;
	string_vec events;

	bool records, no_runtimes, tree, heap;

	/* For record. */
	const char *pids, *frequency, *call_graph, *kept_recording, *heap_interval;
};

static int set_heap(void *target, const char *value, UNUSED struct error *err)
{
	struct flame_args *args = target;

	args->heap = true;
	args->heap_interval = value;
	return 0;
}

#define OPTION_STRUCT struct flame_args
static const struct option flame_options[] = {
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", request.output, "file", "ends in .html, .svg or .folded; flame.html by default"),
	OPT_INCLUDE(page_option_table, request.page),
	OPT_GROUP("Input"),
	OPT_STRINGS('i', "input", request.inputs, "file", "the recording; - is stdin; repeat it to merge recordings"),
	OPT_STRING(0, "diff", request.baseline, "file", "colour by the change since this recording"),
	OPT_STRINGS('e', "event", events, "event", "the events to record, or the one to draw"),
	OPT_TRISTATE(0, "off-cpu", request.off_cpu, "record and draw the time that threads wait, too"),
	OPT_CALLBACK(0, "heap", ATTACHED, set_heap, "bytes", "record and draw what is allocated, and what leaks"),
	OPT_GROUP("Recording"),
	OPT_STRING('p', NULL, pids, "pid,...", "record these running processes"),
	OPT_BOOL(0, "tree", tree, "with -p, also the children that they have already, and theirs"),
	OPT_STRING('F', "freq", frequency, "hz|max", "record this many samples a second"),
	OPT_STRING(0, "call-graph", call_graph, "auto|fp|dwarf[,size]|lbr", "how to record stacks; auto by default"),
	OPT_BOOL(0, "no-runtimes", no_runtimes, "leave the functions of Python, Java, node and .NET unnamed"),
	OPT_STRING(0, "keep", kept_recording, "file", "keep the recording in this file"),
	OPT_GROUP("Stacks"),
	OPT_BOOL(0, "no-inline", request.no_inlines, "leave out inlined functions"),
	OPT_INCLUDE(profile_filter_option_table, request.filter),
	OPT_INCLUDE(analysis_option_table, analysis),
	OPT_INCLUDE(weight_option_table, analysis.session),
	OPT_GROUP("Output"),
	OPT_QUIET,
	OPT_END,
};

static bool names_a_recording(const struct flame_args *args, const char *path)
{
	bool found = args->request.baseline && paths_name_one_file(path, args->request.baseline);

	vec_for_each(input, &args->request.inputs)
		found |= paths_name_one_file(path, *input);
	return found;
}

static const char *find_conflict(const struct flame_args *args)
{
	const char *kept = args->kept_recording;

	if (args->records && args->request.inputs.count)
		return "-i draws a recording, and a command or -p makes one. Choose one of the two.";
	if (!args->records && (args->frequency || args->call_graph || args->tree || kept || args->heap_interval))
		return "-F, --call-graph, --tree, --keep and --heap=BYTES are for recording. Add a command or -p.";
	if (!args->records && args->events.count > 1)
		return "-e names the one event to draw. The page of an .html file offers the others.";
	if (kept && (!strcmp(kept, "-") || !strcmp(kept, args->request.output) ||
	             paths_name_one_file(kept, args->request.output) || names_a_recording(args, kept)))
		return "--keep needs a file of its own.";
	if (names_a_recording(args, args->request.output))
		return "-o names a recording. Choose another file.";
	return NULL;
}

static void advise(const struct flame_args *args, const struct profile *profile)
{
	auto_outbuf struct outbuf advice = { 0 };

	analysis__warn_about_changed_files(&args->analysis);
	if (!profile->has_stacks)
		outbuf__puts(&advice, "The samples have no stacks, so the graph is flat. Record with -g.\n");
	if (!args->records) /* record has said it */
		stack_quality__advise(&profile->all.quality, "", &advice);
	advise_on_symbols(profile, "", &advice);
	if (advice.size)
		pr_info("%.*s", (int)advice.size - 1, advice.data);
}

static int draw(struct flame_args *args)
{
	auto_ptr(profile) profile = NULL;
	struct error err;

	if (flame_request__run(&args->request, &args->analysis, &profile, &err))
		return command__fail(&err);
	advise(args, profile);
	if (strcmp(args->request.output, "-") != 0)
		pr_info("[ perf flame: Wrote %s ]", args->request.output);
	return args->request.page.open && open_in_browser(args->request.output, &err) ? command__fail(&err) : 0;
}

static int run_recorder(struct cli *cli, const struct flame_args *args, const char *path, int argc, char **argv)
{
	const char *const options[][2] = {
		{ "-o", path },
		{ "--call-graph", args->call_graph ? args->call_graph : "auto" },
		{ "-p", args->pids },
		{ "-F", args->frequency },
	};
	auto_free char *heap = xasprintf("--heap%s%s", args->heap_interval ? "=" : "", args->heap_interval ?: "");
	auto_vec VEC(const char *) words = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (!options[i][1])
			continue;
		vec_push(&words, options[i][0]);
		vec_push(&words, options[i][1]);
	}
	vec_for_each(event, &args->events) {
		if (*event == args->request.event)
			continue;
		vec_push(&words, "-e");
		vec_push(&words, *event);
	}
	if (args->heap)
		vec_push(&words, heap);
	if (args->request.off_cpu == TRISTATE_ON)
		vec_push(&words, "--off-cpu");
	if (args->no_runtimes)
		vec_push(&words, "--no-runtimes");
	if (args->tree)
		vec_push(&words, "--tree");
	if (args->request.filter.cpus)
		vec_push(&words, "--sample-cpu");
	vec_push(&words, "--");
	vec_push(&words, NULL);
	return command__run_with(&record_command, words.items, cli, argc, argv);
}

/* Zero unless it is a regular file. A new recording never has the inode of the file that it replaces. */
static ino_t inode_of(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) ? status.st_ino : 0;
}

/* A command that fails is drawn all the same, and its status is ours. */
static int record_and_draw(struct cli *cli, struct flame_args *args, const char *path, int argc, char **argv)
{
	const ino_t earlier = inode_of(path);
	const int status = run_recorder(cli, args, path, argc, argv);

	if (inode_of(path) == earlier && !status)
		pr_error("--keep %s is not a regular file, so the recording cannot be read back.", path);
	if (inode_of(path) == earlier)
		return status ? status : EXIT_FAILURE;
	vec_push(&args->request.inputs, xstrdup(path));

	const int failure = draw(args);

	if (failure && failure != EXIT_READER_LEFT)
		pr_info("The recording is in %s, for 'perf flame -i'.", path);
	else if (!args->kept_recording)
		unlink(path);
	return failure ? failure : status;
}

static int record_in_private(struct cli *cli, struct flame_args *args, int argc, char **argv)
{
	auto_struct(private_recording) recording = { 0 };
	struct error err;

	if (private_recording__init(&recording, "flame", "name a file with --keep", &err))
		return command__fail(&err);
	return record_and_draw(cli, args, recording.path, argc, argv);
}

/* No -e records an event of the heap, so there it names the one to draw. */
static void choose_heap_event(struct flame_args *args)
{
	args->request.event = args->heap ? HEAP_ALLOCATED_EVENT : NULL;
	vec_for_each(event, &args->events) {
		if (!strcmp(*event, HEAP_ALLOCATED_EVENT) || !strcmp(*event, HEAP_LIVE_EVENT)) {
			args->request.event = *event;
			args->heap = true;
		}
	}
}

/* What can be found wrong is found before the command runs. */
static int check_and_run(struct cli *cli, struct flame_args *args, int argc, char **argv)
{
	const char *baseline = args->request.baseline;
	struct error err;

	args->records = argc || args->pids;
	if (find_conflict(args))
		return command__usage_error(&flame_command, "%s", find_conflict(args));
	if (flame_request__check_output(&args->request, &err) ||
	    page_options__check(&args->request.page, args->request.format, baseline, &err) ||
	    (baseline && strcmp(baseline, "-") != 0 && access(baseline, R_OK) &&
	     error__errno(&err, "cannot read --diff %s", baseline)) ||
	    analysis__prepare(&args->analysis, cli, &err))
		return command__fail(&err);
	choose_heap_event(args);
	if (args->records)
		return args->kept_recording ? record_and_draw(cli, args, args->kept_recording, argc, argv)
		                            : record_in_private(cli, args, argc, argv);
	args->request.event = args->events.count ? args->events.items[0] : args->request.event;
	return draw(args);
}

static int run_flame(struct cli *cli, int argc, char **argv)
{
	struct flame_args args = { .request.output = "flame.html" };
	const int operands = command__parse(&flame_command, cli, &args, argc, argv);
	const int status = operands < 0 ? EXIT_USAGE : check_and_run(cli, &args, operands, argv);

	analysis__free(&args.analysis);
	string_vec__free(&args.request.inputs);
	string_vec__free(&args.events);
	return status;
}

const struct command flame_command = {
	.name = "flame",
	.summary = "Draw a flame graph of a command, a process or a recording",
	.usage = "flame [<options>] [--] <command> [<arguments>]\nflame [<options>] -p <pid>\nflame [<options>] [-i "
		 "<file>]...",
	.options = flame_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_flame,
};
