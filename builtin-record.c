#include "builtin.h"
#include "util/base/compress.h"
#include "util/base/text.h"
#include "util/buildid/kernel-code.h"
#include "util/capture/ignored-options.h"
#include "util/event-parse/events.h"
#include "util/record/recorder.h"

struct record_args {
	struct recorder_options recorder;
	bool no_unwind, dry_run, kcore;
	const char *vmlinux;
};

static struct recorder_options *options_of(void *target)
{
	return &((struct record_args *)target)->recorder;
}

static int set_compression(void *target, const char *value, struct error *err)
{
	int *level = &options_of(target)->output.compression_level;

	*level = 1;
	if (value && (!parse_int(value, level) || *level < 0 || *level > compressor__max_level()))
		return error__set(err, "-z expects a level from 1 to %d, not '%s'.", compressor__max_level(), value);
	return 0;
}

/* As in upstream, a lower-case m means minutes and an upper-case one megabytes. */
static int add_switch_trigger(struct recorder_options *options, const char *text, struct error *err)
{
	const char unit = text[strlen(text) - 1];

	if (!strcmp(text, "signal"))
		options->split_on_signal = true;
	else if (strchr("smhd", unit) ? !parse_duration(text, NSEC_PER_SEC, &options->split_interval_ns) ||
	                                        !options->split_interval_ns
	                              : !strchr("BKkMGg", unit) || !parse_size(text, &options->output.split_size) ||
	                                        !options->output.split_size)
		return error__set(
			err, "--switch-output expects signal, a time such as 30s, or a size such as 100M, not '%s'.",
			text);
	return 0;
}

static int set_switch_output(void *target, const char *value, struct error *err)
{
	auto_strings string_vec triggers = { 0 };
	int result = 0;

	options_of(target)->output.splits = true;
	split_list(&triggers, value && *value ? value : "signal", ",");
	vec_for_each(trigger, &triggers)
		result = result ? result : add_switch_trigger(options_of(target), *trigger, err);
	return result;
}

static int add_splitter(void *target, const char *value, struct error *err)
{
	options_of(target)->output.splits = true;
	return parse_events(&options_of(target)->splitters.evlist, value, err);
}

/* "MS", "-1" or "FROM-TO,FROM-TO". */
static int set_delay(void *target, const char *value, struct error *err)
{
	struct recorder_options *options = options_of(target);
	u64_vec *toggles = &options->toggles_ms;
	auto_strings string_vec ranges = { 0 }, ends = { 0 };
	int ms = 0;
	bool valid = parse_int(value, &ms) && ms >= -1;

	toggles->count = 0;
	if (valid && ms > 0)
		vec_push(toggles, (u64)ms);
	if (!valid) {
		split_list(&ranges, value, ",");
		split_list(&ends, value, ",-");
		valid = ranges.count && ends.count == 2 * ranges.count;
	}
	vec_for_each(end, &ends) {
		valid &= parse_int(*end, &ms) && (!toggles->count || (u64)ms > *vec_last(toggles));
		vec_push(toggles, (u64)ms);
	}
	options->sampling.starts_disabled = toggles->count ? toggles->items[0] : ms < 0;
	return valid ? 0
	             : error__set(err, "-D expects milliseconds, -1, or rising ranges such as 10-20,30-40, not '%s'.",
	                          value);
}

static int set_heap(void *target, const char *value, struct error *err)
{
	u64 *interval = &options_of(target)->heap_interval;

	options_of(target)->sampling.heap = true;
	if (value && (!parse_size(value, interval) || !*interval || *interval > GIB))
		return error__set(err, "--heap expects the bytes between samples, from 1 to 1G, not '%s'.", value);
	return 0;
}

static int exclude_perf(void *target, UNUSED const char *value, struct error *err)
{
	struct sampling *sampling = &options_of(target)->sampling;
	auto_free char *filter = filter_against_recorder();

	return parse_filter(&sampling->evlist, sampling->last_argument_start, filter, err)
	               ? error__set(err, "--exclude-perf applies to tracepoints. Put it after -e system:event.")
	               : 0;
}

/* For options that ask for what record always does. */
static int accept_default(UNUSED void *target, UNUSED const char *value, UNUSED struct error *err)
{
	return 0;
}

#define OPTION_STRUCT struct record_args
static const struct option record_options[] = {
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", recorder.output.path, "file", "the recording; - is stdout"),
	OPT_INCLUDE(target_option_table, recorder.target),
	OPT_INCLUDE(sampling_option_table, recorder.sampling),
	OPT_GROUP("Events"),
	OPT_BOOL(0, "off-cpu", recorder.sampling.off_cpu,
	         "also record the time that threads spend blocked or waiting for a CPU"),
	OPT_CALLBACK(0, "heap", ATTACHED, set_heap, "bytes", "record what the command allocates, and what it leaks"),
	OPT_CALLBACK(0, "exclude-perf", NONE, exclude_perf, NULL, "leave perf's own hits out of the last -e"),
	OPT_BOOL(0, "latency", recorder.sampling.switches, "record what report --latency needs: context switches"),
	OPT_GROUP("Stacks"),
	OPT_BOOL(0, "no-unwind", no_unwind, "store every stack copy instead of unwinding it while recording"),
	OPT_GROUP("Output"),
	OPT_CALLBACK('z', "compression-level", ATTACHED, set_compression, "level", "compress with zstd"),
	OPT_GROUP("Timing"),
	OPT_CALLBACK('D', "delay", REQUIRED, set_delay, "ms|from-to,...", "when to sample; -1 waits for --control"),
	OPT_STRING(0, "control", recorder.control, "fifo:ctl[,ack]",
	           "take enable, disable, snapshot and stop commands"),
	OPT_GROUP("Output"),
	OPT_SIZE(0, "max-size", recorder.output.max_size, "stop when this much is written"),
	OPT_CALLBACK(0, "switch-output", ATTACHED, set_switch_output, "signal|time|size", "start a new file each time"),
	OPT_CALLBACK(0, "switch-output-event", REQUIRED, add_splitter, "event", "start a new file at each of these"),
	OPT_INT(0, "switch-max-files", recorder.output.max_files, 1, "n", "keep only the newest files"),
	OPT_BOOL(0, "timestamp-filename", recorder.output.splits, "add the time to the file's name"),
	OPT_GROUP("Build ids"),
	OPT_BOOL(0, "buildid-all", recorder.output.all_build_ids, "list and cache every mapped binary, hit or not"),
	OPT_BOOL('B', "no-buildid", recorder.output.no_build_ids, "neither list nor cache the binaries"),
	OPT_BOOL('N', "no-buildid-cache", recorder.output.no_cache, "do not copy binaries to the build-id cache"),
	OPT_BOOL(0, "kcore", kcore, "copy the running kernel's code there, for annotate"),
	OPT_STRING(0, "vmlinux", vmlinux, "file", "copy the running kernel's image there"),
	OPT_GROUP("Output"),
	OPT_CALLBACK('f', "force", NONE, accept_default, NULL, "replace an existing recording (default)"),
	OPT_BOOL(0, "dry-run", dry_run, "check the options, and record nothing"),
	OPT_GROUP("Accepted for upstream's sake"),
	OPT_UNNEEDED(0, "threads", ATTACHED, "spec", "threads unwind and write already, into one file"),
	OPT_UNNEEDED(0, "affinity", REQUIRED, "node|cpu", "the thread that drains the rings only copies"),
	OPT_UNNEEDED(0, "mmap-flush", REQUIRED, "n", "writes are gathered whatever a ring holds"),
	OPT_UNNEEDED(0, "off-cpu-thresh", REQUIRED, "ms", "every wait gets a sample of its own"),
	OPT_UNNEEDED(0, "tail-synthesize", NONE, NULL, "tasks and maps are never overwritten"),
	OPT_UNNEEDED(0, "timestamp-boundary", NONE, NULL, "the first and last sample's times are always stored"),
	OPT_LACKING('S', "snapshot", "It records no AUX area traces. --overwrite keeps the newest samples."),
	OPT_LACKING(0, "aux-sample", "It records no AUX area traces. -b records the last branches."),
	OPT_LACKING(0, "setup-filter", "It has no BPF filters. --filter takes a tracepoint's fields."),
	OPT_LACKING(0, "debuginfod", "Set DEBUGINFOD_URLS for report, which then downloads what it needs."),
	OPT_HIDDEN,
	OPT_CALLBACK(0, "aio", ATTACHED, accept_default, "n", "write without holding up the rings (default)"),
	OPT_GROUP("Output"),
	OPT_VERBOSE,
	OPT_QUIET,
	OPT_END,
};

static const char *find_conflict(const struct recorder_options *options)
{
	if (!*options->output.path)
		return "-o needs a file name.";
	if (options->output.max_files && !options->output.splits)
		return "--switch-max-files needs --switch-output.";
	if (options->output.all_build_ids && options->output.no_build_ids)
		return "--buildid-all and -B exclude each other.";
	if (options->sampling.off_cpu && options->sampling.call_graph.mode == CALL_GRAPH_LBR)
		return "--off-cpu does not work with --call-graph lbr. Use fp or dwarf.";
	if (options->sampling.off_cpu && options->sampling.no_samples)
		return "--off-cpu and --no-samples exclude each other.";
	if (options->sampling.starts_disabled && !options->toggles_ms.count && !options->control)
		return "-D -1 waits for an enable command, so it needs --control.";
	if (options->sampling.overwrite && options->output.split_size)
		return "with --overwrite a file does not grow, so --switch-output needs a time or a signal.";
	return NULL;
}

static int check_and_record(struct cli *cli, struct record_args *args, char *const *command)
{
	struct recorder_options *options = &args->recorder;
	struct error err;
	int status = EXIT_FAILURE;

	if (find_conflict(options))
		return command__usage_error(&record_command, "%s", find_conflict(options));
	if (args->dry_run)
		return 0;

	/* Unwinding replaces the registers, so whoever asks for them keeps the dumps. */
	options->sampling.keep_dumps = args->no_unwind || options->sampling.user_regs;
	options->sampling.wants_call_graph |= options->sampling.off_cpu || options->sampling.heap;
	options->sampling.gets_disabled = options->control || options->toggles_ms.count > 1;
	options->sampling.without_host = cli->guest.without_host;
	options->sampling.without_guests = cli->guest.without_guests;
	options->sampling.guest_kernel_start = cli->guest.kernel_start;
	options->output.unwind = !options->sampling.keep_dumps;
	options->output.keep_data_maps = sampling__wants_data_maps(&options->sampling);
	options->output.unbuffered = options->sampling.unbuffered;
	options->output.buildid_dir = cli->buildid_dir;
	options->command_line = &cli->command_line;
	if (sampling__apply_config(&options->sampling, &cli->config, &err) ||
	    (args->kcore && cache__add_kcore(cli->buildid_dir, &err)) ||
	    (args->vmlinux && cache__add_vmlinux(cli->buildid_dir, args->vmlinux, &err)))
		return command__fail(&err);
	sampling__warn_about_ignored(&options->sampling, target_options__watch_cpus(&options->target, *command), cli);
	if (record(options, command, &status, &err))
		command__fail(&err);
	return status;
}

static int run_record(struct cli *cli, int argc, char **argv)
{
	struct record_args args = { .recorder.output.path = DEFAULT_RECORDING };
	const int status = command__parse(&record_command, cli, &args, argc, argv) < 0
	                           ? EXIT_USAGE
	                           : check_and_record(cli, &args, argv);

	evlist__free(&args.recorder.sampling.evlist);
	evlist__free(&args.recorder.splitters.evlist);
	vec_free(&args.recorder.toggles_ms);
	string_vec__free(&args.recorder.target.cgroups);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a command, running tasks or the system into a recording",
	.usage = "record [<options>] [--] <command> [<arguments>]\nrecord [<options>] (-p <pid> | -t <tid> | -u <user> "
		 "| -a | -C <cpus>)",
	.options = record_options,
	.runs_workload = true,
	.max_operands = -1,
	.run = run_record,
};
